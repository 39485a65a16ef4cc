/** One routine: what it does, why it rests, and its past runs. */

import { Pause, Pencil, Play, Trash2 } from "lucide-react";
import { Link, useLocation } from "wouter";
import { api } from "../../api/client";
import { Section } from "../../forms/layout";
import { Button, IconButton } from "../../ui/Button";
import { ago, duration } from "../../ui/format";
import { Menu } from "../../ui/Menu";
import { Page } from "../../ui/Page";
import { Notice } from "../../ui/States";
import { DEFAULT_AGENT } from "../fields";
import { JobList } from "../jobs/JobList";
import { Back, Fact, Facts, Moment, useDeletion } from "../parts";
import styles from "../parts.module.css";
import { atRoutine, REPLIES, usePause, useRun, type Routine } from "./queries";
import { Webhook } from "./Webhook";
import { When } from "./When";

const WARNING = "It will not run again. Its past runs stay among the jobs.";

export function RoutinePage({ routine }: { routine: Routine }) {
  const { id, trigger, paused, pause_reason, session_id, next_fire_at, last_fired_at } = routine;
  const [, navigate] = useLocation();
  const [pause, run] = [usePause(routine), useRun(routine)];
  const remove = useDeletion("routine", WARNING, () => api.DELETE("/routines/{routine_id}", atRoutine(id)));

  const actions = (
    <>
      <Button icon={Play} busy={run.isPending} onClick={() => run.mutate()}>
        Run now
      </Button>
      <IconButton label="Edit" icon={Pencil} onClick={() => navigate(`/routines/${id}/edit`)} />
      <Menu
        label="More for this routine"
        items={[
          {
            label: paused ? "Resume" : "Pause",
            icon: paused ? Play : Pause,
            run: () => pause.mutate(!paused),
          },
          { label: "Delete", icon: Trash2, danger: true, run: () => remove.mutate() },
        ]}
      />
    </>
  );
  return (
    <Page title={routine.name} actions={actions}>
      <Back href="/routines">All routines</Back>
      {paused && (
        <Notice
          tone={pause_reason ? "warning" : "neutral"}
          action={<Button onClick={() => pause.mutate(false)}>Resume</Button>}
        >
          {pause_reason ? `It has paused by itself. ${pause_reason}` : "It is paused, and runs only by hand."}
        </Notice>
      )}
      <Held routine={routine} />
      <Facts>
        <Fact name="Trigger">
          <When trigger={trigger} />
        </Fact>
        <Fact name="Next run">{next_fire_at && <Moment time={next_fire_at} />}</Fact>
        <Fact name="Last run">{last_fired_at && ago(last_fired_at)}</Fact>
        <Fact name={trigger.type === "heartbeat" ? "Checklist" : "Prompt"}>
          <p dir="auto" tabIndex={0} className={styles.typed}>
            {routine.prompt}
          </p>
        </Fact>
        <Fact name="Agent">{routine.agent ?? (session_id ? "The chat’s own" : DEFAULT_AGENT)}</Fact>
        <Fact name="Runs in">
          {session_id && <Link href={`/chat/${session_id}`}>One of your chats</Link>}
        </Fact>
        <Fact name="Folder">{routine.project_dir && <code>{routine.project_dir}</code>}</Fact>
        <Fact name="Reply goes to">{REPLIES[routine.reply_to]}</Fact>
        <Fact name="Approved in advance">{routine.approved.join(", ")}</Fact>
        <Fact name="Cooldown">{routine.cooldown_seconds && duration(routine.cooldown_seconds * 1000)}</Fact>
        <Fact name="Runs at once">{routine.max_concurrent > 1 && `Up to ${routine.max_concurrent}`}</Fact>
      </Facts>
      {trigger.type === "webhook" && <Webhook id={id} />}
      <Section title="Runs">
        <JobList
          label="Runs"
          filter={{ routine_id: id }}
          empty={<p className="muted">It has not run yet.</p>}
        />
      </Section>
    </Page>
  );
}

/** The day's tokens are shared by all of a user's routines. */
export function Held({ routine: { held_until } }: { routine: Routine }) {
  if (!held_until) return null;
  return (
    <Notice tone="warning">
      Your routines have used up today’s tokens. Their runs wait until <Moment time={held_until} />, except
      those that you start by hand.
    </Notice>
  );
}
