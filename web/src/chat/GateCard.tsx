/** A turn that waits for a person: an approval, a question or a credential. */

import { useMutation } from "@tanstack/react-query";
import type { AskingGate, Gate, Schemas } from "@turnkeep/client";
import { CircleHelp, Hourglass, KeyRound, MonitorPlay, ShieldQuestion } from "lucide-react";
import { lazy, useContext, useState } from "react";
import { Link, useRoute } from "wouter";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { useMay, useMe } from "../api/rights";
import { adoptDeviceZone, leavesZoneOpen } from "../automation/routines/zone";
import { Boundary } from "../ui/Boundary";
import { Button, buttonClass } from "../ui/Button";
import { Input } from "../ui/Field";
import { DEVICE_ZONE } from "../ui/format";
import styles from "./GateCard.module.css";
import { ShowInPanel } from "./panel";
import { Arguments } from "./turn/Arguments";

const FileDiff = lazy(() => import("./FileDiff"));
const RoutineRequest = lazy(() => import("../automation/routines/RoutineRequest"));

const ICONS = { approval: ShieldQuestion, question: CircleHelp, credential: KeyRound, result: Hourglass };
const NAMES = {
  approval: "Approval",
  question: "Question",
  credential: "Credential",
  result: "Waiting for a client",
};
const FIELDS = {
  approval: "A reason, if you deny it",
  question: "Your answer",
  credential: "The secret",
  result: "",
};
const ROUTINE_QUESTIONS: Record<string, string> = {
  create: "Create this routine?",
  edit: "Change this routine?",
  pause: "Pause this routine?",
  resume: "Resume this routine?",
  delete: "Delete this routine?",
};

export function GateCard({ gate }: { gate: AskingGate }) {
  const mayView = useMay("terminal");
  const show = useContext(ShowInPanel);
  const [isInItsChat] = useRoute(`/chat/${gate.session_id}`);
  const [typed, setTyped] = useState("");
  const isApproval = gate.kind === "approval";
  const setsRoutine = isApproval && gate.tool === "set_routine";
  const lacksZone = !useMe().timezone && setsRoutine && leavesZoneOpen(gate);
  const { mutate, isPending } = useMutation({
    async mutationFn(answer: Schemas["GateAnswer"]) {
      if (lacksZone && answer.decision === "approve") await adoptDeviceZone();
      await api.POST("/gates/{gate_id}", {
        params: { path: { gate_id: gate.id } },
        body: { ...answer, origin: "web" },
      });
    },
    // It may have held a secret.
    gcTime: 0,
    onSettled: () => refresh("work", "gates"),
  });
  const Icon = ICONS[gate.kind];
  const takesText = gate.kind === "question" || gate.kind === "credential";
  const field = gate.url ? "Or paste the address that the sign-in ended on" : FIELDS[gate.kind];
  const deny = () => mutate({ decision: "deny", value: (isApproval && typed.trim()) || null });

  if (gate.hands_back)
    return (
      <form aria-label="Browser" className={styles.card}>
        <p className={styles.prompt} dir="auto">
          <MonitorPlay /> {gate.prompt}
        </p>
        <fieldset disabled={isPending}>
          {!isApproval && <Button onClick={deny}>Decline</Button>}
          <Button onClick={() => mutate({ decision: "approve", value: "Done" })}>
            {isApproval ? "Hand back" : "Done"}
          </Button>
          {mayView && !isInItsChat && (
            <Link href={`/chat/${gate.session_id}`} className={buttonClass("primary")}>
              Open its chat
            </Link>
          )}
          {mayView && isInItsChat && (
            <Button kind="primary" onClick={() => show({ kind: "workspace", desktop: true })}>
              Show the browser
            </Button>
          )}
        </fieldset>
      </form>
    );

  return (
    <form
      aria-label={NAMES[gate.kind]}
      className={styles.card}
      onSubmit={(event) => {
        event.preventDefault();
        if (takesText) mutate({ value: typed });
        else if (typed.trim()) deny();
      }}
    >
      <p className={styles.prompt} dir="auto">
        <Icon /> {(setsRoutine && ROUTINE_QUESTIONS[String(gate.arguments.action)]) || gate.prompt}
      </p>
      {(isApproval || gate.kind === "result") && <Request gate={gate} />}
      {lacksZone && (
        <p className="muted">Approving also sets your time zone to this device’s, {DEVICE_ZONE}.</p>
      )}
      {gate.kind === "credential" && !gate.url && (
        <p className="muted">
          It is stored encrypted as <code>{gate.secret}</code>. Neither the model nor this chat ever holds it.
        </p>
      )}

      <fieldset disabled={isPending}>
        {gate.options.length > 0 && (
          <div className={styles.options}>
            {gate.options.map((option, index) => (
              <Button key={index} onClick={() => mutate({ value: option })}>
                {option}
              </Button>
            ))}
          </div>
        )}
        {(isApproval || takesText) && (
          <Input
            type={gate.kind === "credential" ? "password" : "text"}
            aria-label={field}
            placeholder={field}
            autoComplete="off"
            required={takesText}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        )}
        <Button onClick={deny}>{isApproval ? "Deny" : "Decline"}</Button>
        {isApproval && !setsRoutine && !gate.hosts.length && (
          <Button title="For the rest of this chat" onClick={() => mutate({ decision: "always" })}>
            Always allow
          </Button>
        )}
        {isApproval && (
          <Button kind="primary" onClick={() => mutate({ decision: "approve" })}>
            Approve
          </Button>
        )}
        {takesText && (
          <Button type="submit" kind={gate.url ? undefined : "primary"}>
            {gate.kind === "question" ? "Answer" : gate.url ? "Send" : "Save"}
          </Button>
        )}
        {gate.url && /^https?:\/\//.test(gate.url) && URL.canParse(gate.url) && (
          <a href={gate.url} target="_blank" rel="noopener noreferrer" className={buttonClass("primary")}>
            Sign in at {new URL(gate.url).host}
          </a>
        )}
      </fieldset>
    </form>
  );
}

function Request({ gate }: { gate: Gate }) {
  const whole = <Arguments value={gate.arguments} />;
  const setsRoutine = gate.tool === "set_routine";
  if (!setsRoutine && gate.tool !== "write_file" && gate.tool !== "edit_file") return whole;
  return (
    <Boundary fallback={whole}>
      {setsRoutine ? (
        <RoutineRequest gate={gate} fallback={whole} />
      ) : (
        <FileDiff gate={gate} fallback={whole} />
      )}
    </Boundary>
  );
}
