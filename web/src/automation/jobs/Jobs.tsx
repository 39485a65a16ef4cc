/** All background work: what is queued and running, and what has ended. */

import { useQuery } from "@tanstack/react-query";
import { ListTree, Plus } from "lucide-react";
import { useState } from "react";
import { Route, Switch } from "wouter";
import { Section, Vacant } from "../../forms/layout";
import { Button } from "../../ui/Button";
import { Page } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { Picker } from "../fields";
import { JobList, JobRows } from "./JobList";
import { JobPage } from "./JobPage";
import { NewJob } from "./NewJob";
import { openJobs, type Job } from "./queries";

const FILTERS: [Job["kind"], string][] = [
  ["job", "Started by you"],
  ["delegation", "Delegated in a chat"],
  ["routine", "Runs of routines"],
  ["workflow", "Runs of workflows"],
];

export default function Jobs() {
  return (
    <Switch>
      <Route path="/jobs/:id">{({ id }) => <JobPage key={id} id={id} />}</Route>
      <Route component={Overview} />
    </Switch>
  );
}

function Overview() {
  const [isStarting, setStarting] = useState(false);
  const [kind, setKind] = useState<Job["kind"]>();
  const open = useQuery({ ...openJobs, select: (all) => all.filter((each) => !each.parent_id) });

  const start = (
    <Button kind="primary" icon={Plus} onClick={() => setStarting(true)}>
      New job
    </Button>
  );
  const filter = (
    <Picker
      aria-label="Kind"
      none="All kinds"
      options={FILTERS}
      value={kind ?? null}
      onValue={(value) => setKind(FILTERS.find(([each]) => each === value)?.[0])}
    />
  );
  const none = (
    <Vacant icon={ListTree} title={kind ? "None of this kind has ended" : "No job has ended yet"}>
      A job is work that agents do in the background. Start one here, or with /job in a chat.
    </Vacant>
  );
  return (
    <Page title="Jobs" actions={start}>
      <Section title="Queued and running">
        <Loaded query={open}>
          {(jobs) =>
            jobs.length ? (
              <JobRows label="Open jobs" jobs={jobs} />
            ) : (
              <p className="muted">Nothing is queued or running.</p>
            )
          }
        </Loaded>
      </Section>
      <Section title="Ended" action={filter}>
        <JobList key={kind} label="Ended jobs" filter={{ open: false, is_root: true, kind }} empty={none} />
      </Section>
      {isStarting && <NewJob onClose={() => setStarting(false)} />}
    </Page>
  );
}
