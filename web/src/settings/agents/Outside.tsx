/** The parts of the form for an agent that has a loop of its own: a remote service, or a function. */

import { useMutation } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { Activity } from "lucide-react";
import { api, body } from "../../api/client";
import { useMay } from "../../api/rights";
import { Amount, Segments, Text, VERBATIM } from "../../forms/controls";
import { Fields, Outcome, Problem, Section, Setting, SettingList, SHOWS_ERROR } from "../../forms/layout";
import { Button } from "../../ui/Button";
import type { Part } from "./abilities";

export function KindPicker({ agent, saved, edit }: Part & { saved: Schemas["Agent"] }) {
  if (!useMay("operate") || agent.in_code || agent.access === "reader") return null;
  return (
    <Segments
      label="Answered by"
      options={{ model: "A model", remote: "A remote service" }}
      value={agent.remote_url === null ? "model" : "remote"}
      onValue={(kind) =>
        edit({
          remote_url: kind === "remote" ? (saved.remote_url ?? "") : null,
          // What is hidden cannot be put right, so it must not be sent.
          ...(kind === "model" && {
            remote_key_env: saved.remote_key_env,
            remote_timeout: saved.remote_timeout,
            history_turns: saved.history_turns,
          }),
        })
      }
    />
  );
}

export function Outside({ agent, saved, edit }: Part & { saved: Schemas["Agent"] }) {
  const isOperator = useMay("operate");
  const health = useMutation({
    mutationFn: () =>
      body(api.GET("/agents/{agent_id}/health", { params: { path: { agent_id: agent.id } } })),
    meta: SHOWS_ERROR,
  });
  // The server asks the address that is saved.
  const isSaved = agent.remote_url === saved.remote_url && agent.remote_key_env === saved.remote_key_env;
  const editAddress: Part["edit"] = (fields) => {
    health.reset();
    edit(fields);
  };

  const check = (
    <Button icon={Activity} disabled={!isSaved} busy={health.isPending} onClick={() => health.mutate()}>
      {isSaved ? "Check health" : "Save to check it"}
    </Button>
  );
  return (
    <Section
      title={agent.is_function ? "Function" : "Remote service"}
      about="It has its own model and tools. Turnkeep keeps its chats."
      action={!agent.is_function && check}
    >
      <Problem error={health.error} />
      {health.data && (
        <Outcome
          tone={health.data.healthy ? "good" : "danger"}
          text={health.data.problem ?? `It is healthy: ${health.data.service} ${health.data.version}.`}
        />
      )}
      {isOperator && (
        <Fields isLocked={agent.in_code || agent.access === "reader"}>
          <SettingList>
            {!agent.is_function && <Service agent={agent} edit={editAddress} />}
            <Setting label="Turns of history" hint="How many earlier turns it is given with each prompt.">
              {(labelled) => (
                <Amount
                  {...labelled}
                  required
                  min={0}
                  max={1000}
                  step={1}
                  value={agent.history_turns < 0 ? null : agent.history_turns}
                  onValue={(turns) => edit({ history_turns: turns ?? -1 })}
                />
              )}
            </Setting>
          </SettingList>
        </Fields>
      )}
    </Section>
  );
}

function Service({ agent, edit }: Part) {
  return (
    <>
      <Setting label="Address" hint="It answers at /agent/chat under this address.">
        {(labelled) => (
          <Text
            {...labelled}
            {...VERBATIM}
            required
            type="url"
            placeholder="https://agent.example.com"
            value={agent.remote_url ?? ""}
            onValue={(remote_url) => edit({ remote_url })}
          />
        )}
      </Setting>
      <Setting label="Key variable" hint="The name of the server’s environment variable that holds its key.">
        {(labelled) => (
          <Text
            {...labelled}
            {...VERBATIM}
            pattern="[A-Za-z_][A-Za-z0-9_]*"
            placeholder="No key"
            value={agent.remote_key_env ?? ""}
            onValue={(name) => edit({ remote_key_env: name.trim() || null })}
          />
        )}
      </Setting>
      <Setting label="Seconds to wait for it" hint="After these, a request is given up and tried again.">
        {(labelled) => (
          <Amount
            {...labelled}
            required
            min={0}
            max={86_400}
            value={agent.remote_timeout < 0 ? null : agent.remote_timeout}
            onValue={(seconds) => edit({ remote_timeout: seconds ?? -1 })}
          />
        )}
      </Setting>
    </>
  );
}
