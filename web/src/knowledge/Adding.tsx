/** The ways to add documents, beside dropping them. */

import { ClipboardPaste, FolderUp, Upload } from "lucide-react";
import { useEffect, useRef, useState, type ChangeEvent } from "react";
import { api } from "../api/client";
import { FormDialog } from "../forms/FormDialog";
import { Button } from "../ui/Button";
import { Field, Input, TextArea } from "../ui/Field";
import { picked } from "./gathering";
import styles from "./Knowledge.module.css";
import { inBase, refreshBase, type Filter } from "./queries";
import { uploadsTo } from "./uploads";

interface Props {
  baseId: string;
  filter: Filter;
}

export function Adding({ baseId, filter }: Props) {
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const [isWriting, setWriting] = useState(false);
  useEffect(() => folder.current?.setAttribute("webkitdirectory", ""), []);

  function take({ target }: ChangeEvent<HTMLInputElement>) {
    uploadsTo(baseId).add(picked(target.files ?? []), filter);
    target.value = "";
  }

  return (
    <div className={styles.adding}>
      <Button kind="primary" icon={Upload} onClick={() => files.current?.click()}>
        Add files
      </Button>
      <Button icon={FolderUp} onClick={() => folder.current?.click()}>
        Add a folder
      </Button>
      <Button icon={ClipboardPaste} onClick={() => setWriting(true)}>
        Paste text
      </Button>
      <input ref={files} type="file" multiple hidden onChange={take} />
      <input ref={folder} type="file" hidden onChange={take} />
      {isWriting && <TextDialog baseId={baseId} filter={filter} onClose={() => setWriting(false)} />}
    </div>
  );
}

function TextDialog({ baseId, filter: { folder, tag }, onClose }: Props & { onClose: () => void }) {
  const [title, setTitle] = useState("");
  const [text, setText] = useState("");

  async function save() {
    await api.POST("/knowledge-bases/{base_id}/documents", {
      ...inBase(baseId),
      body: { title, text, folder, tags: tag ? [tag] : [] },
    });
    await refreshBase(baseId);
  }

  return (
    <FormDialog title="Paste text" action="Add" wide save={save} onClose={onClose}>
      <Field label="Title">
        <Input
          maxLength={1000}
          dir="auto"
          placeholder="Its first words, if left empty"
          value={title}
          onChange={(event) => setTitle(event.target.value)}
        />
      </Field>
      <Field label="Text">
        <TextArea
          required
          data-autofocus
          className={styles.pasted}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
    </FormDialog>
  );
}
