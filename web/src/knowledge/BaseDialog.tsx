import { useState } from "react";
import { useLocation } from "wouter";
import { api, body } from "../api/client";
import { FormDialog } from "../forms/FormDialog";
import { Field, Input, TextArea } from "../ui/Field";
import { inBase, refreshBase, type Base } from "./queries";

/** Changes a base, or makes one and goes to it. */
export function BaseDialog({ base, onClose }: { base?: Base; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [name, setName] = useState(base?.name ?? "");
  const [description, setDescription] = useState(base?.description ?? "");

  async function save() {
    const fields = { body: { name, description } };
    const { id } = await body(
      base
        ? api.PATCH("/knowledge-bases/{base_id}", { ...inBase(base.id), ...fields })
        : api.POST("/knowledge-bases", fields),
    );
    await refreshBase(id);
    if (!base) navigate(`/${id}`);
  }

  return (
    <FormDialog
      title={base ? "Name and description" : "New knowledge base"}
      action={base ? "Save" : "Create"}
      save={save}
      onClose={onClose}
    >
      <Field label="Name">
        <Input
          required
          maxLength={200}
          dir="auto"
          data-autofocus
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      <Field label="Description">
        <TextArea
          maxLength={10_000}
          placeholder="What is in it (optional)"
          value={description}
          onChange={(event) => setDescription(event.target.value)}
        />
      </Field>
    </FormDialog>
  );
}
