import { useQuery } from "@tanstack/react-query";
import { every } from "@turnkeep/client";
import { Bot, ChevronRight, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, body } from "../../api/client";
import { agents, refresh } from "../../api/queries";
import { Text, VERBATIM } from "../../forms/controls";
import { FormDialog } from "../../forms/FormDialog";
import { Section } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { Field, Select } from "../../ui/Field";
import { capitalized } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded } from "../../ui/States";

export const isBuiltIn = (id: string) => id === "assistant" || id === "quick";

/** A shared agent is called `ID@OWNER`, or `ID@OWNER:TENANT`, with a colon in those names escaped. */
export const ownerOf = (id: string) =>
  id
    .slice(id.indexOf("@") + 1)
    .split(":")
    .map(decodeURIComponent)
    .join(" of ");

export function Agents() {
  const query = useQuery(agents);
  const [isCreating, setCreating] = useState(false);
  return (
    <Section
      title="Agents"
      about="An agent is who answers: its instructions, its model and its tools. Yours are private until you share them."
      action={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New agent
        </Button>
      }
    >
      <Loaded query={query}>
        {(all) => (
          <Rows label="Agents">
            {all.map(({ id, description, in_code, remote_url, access }) => (
              <Row
                key={id}
                lead={<Bot />}
                title={
                  <Link href={`/agents/${encodeURIComponent(id)}`} className={styles.opener}>
                    {id}
                  </Link>
                }
                detail={description}
              >
                {access !== "owner" && <Badge>From {ownerOf(id)}</Badge>}
                {remote_url && <Badge>Remote</Badge>}
                {in_code ? <Badge>In code</Badge> : isBuiltIn(id) && <Badge>Built in</Badge>}
                <ChevronRight />
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
      {isCreating && <NewAgent onClose={() => setCreating(false)} />}
    </Section>
  );
}

function NewAgent({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const personas = useQuery({
    queryKey: ["personas"],
    queryFn: () => every((query) => api.GET("/personas", { params: { query } })),
  }).data;
  const [id, setId] = useState("");
  const [chosen, setChosen] = useState("");
  const [variables, setVariables] = useState<Record<string, string>>({});
  const persona = personas?.find((each) => each.id === chosen);

  async function create() {
    const agent = await body(api.POST("/agents", { body: { id, persona: persona?.id, variables } }));
    await refresh("agents");
    navigate(`/agents/${agent.id}`);
  }

  return (
    <FormDialog title="New agent" action="Create" save={create} onClose={onClose}>
      <Field label="Name" hint="Letters from A to Z, digits, dots, - and _. It cannot be changed later.">
        <Text
          {...VERBATIM}
          data-autofocus
          required
          pattern="[A-Za-z0-9][A-Za-z0-9_.\-]{0,63}"
          placeholder="code-reviewer"
          value={id}
          onValue={(typed) => setId(typed.replaceAll(" ", "-"))}
        />
      </Field>
      <Field label="Start from" hint={persona?.description ?? "You write its instructions in the next step."}>
        <Select
          value={chosen}
          onChange={({ target }) => {
            setChosen(target.value);
            setVariables({});
          }}
        >
          <option value="">Scratch</option>
          {personas?.map((each) => (
            <option key={each.id} value={each.id}>
              {capitalized(each.id)}
            </option>
          ))}
        </Select>
      </Field>
      {Object.entries(persona?.variables ?? {}).map(([name, usual]) => (
        <Field key={name} label={capitalized(name)}>
          <Text
            required
            value={variables[name] ?? usual ?? ""}
            onValue={(value) => setVariables({ ...variables, [name]: value })}
          />
        </Field>
      ))}
    </FormDialog>
  );
}
