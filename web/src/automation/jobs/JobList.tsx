/** Lists of jobs, which the runs of routines and workflows are too. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, body } from "../../api/client";
import { ago, counted, duration } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Pager, PER_PAGE } from "../../ui/Pager";
import { Loaded } from "../../ui/States";
import { Moment, RowLink } from "../parts";
import { isOpen, KINDS, openJobs, pollFor, useHoldups, type Job } from "./queries";
import { stateOf, Status } from "./Status";

interface Props {
  label: string;
  filter: {
    kind?: Job["kind"];
    open?: boolean;
    is_root?: boolean;
    routine_id?: string;
    workflow_id?: string;
  };
  empty: ReactNode;
}

export function JobList({ label, filter, empty }: Props) {
  const [offset, setOffset] = useState(0);
  const query = useQuery({
    queryKey: ["work", "jobs", filter, offset],
    queryFn: () => body(api.GET("/jobs", { params: { query: { ...filter, limit: PER_PAGE, offset } } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => pollFor(state.data?.items),
  });

  return (
    <Loaded query={query}>
      {({ items, total }) =>
        total ? (
          <>
            <JobRows label={label} jobs={items} areRuns={!!(filter.routine_id ?? filter.workflow_id)} />
            <Pager offset={offset} total={total} onMove={setOffset} />
          </>
        ) : (
          empty
        )
      }
    </Loaded>
  );
}

/** The runs of one thing all have its name, so they go by their time. */
export function JobRows({ label, jobs, areRuns }: { label: string; jobs: Job[]; areRuns?: boolean }) {
  const delegated = useQuery({ ...openJobs, enabled: jobs.some(isOpen) }).data?.filter(
    (each) => each.parent_id,
  );
  const holdups = useHoldups([...jobs.filter((each) => !each.parent_id), ...(delegated ?? [])]);
  return (
    <Rows label={label}>
      {jobs.map((job) => (
        <Row
          key={job.id}
          title={
            <RowLink href={`/jobs/${job.id}`}>
              {areRuns ? <Moment time={job.created_at} /> : job.title}
            </RowLink>
          }
          detail={[...(areRuns ? [causeOf(job)] : [KINDS[job.kind], ago(job.created_at)]), ...figures(job)]
            .filter(Boolean)
            .join(" · ")}
        >
          <Status state={stateOf(job, holdups(job))} />
        </Row>
      ))}
    </Rows>
  );
}

export const causeOf = ({ cause }: Job) => cause && `By ${cause.replace(/^by /, "")}`;
export const timeTaken = (job: Job) =>
  job.ended_at && duration(Date.parse(job.ended_at) - Date.parse(job.created_at));

function figures(job: Job) {
  const done = job.steps.filter(({ status }) => status === "completed").length;
  const tokens = job.tokens_in + job.tokens_out;
  return [
    job.steps.length > 1 && `${done} of ${job.steps.length} steps`,
    timeTaken(job),
    tokens && counted(tokens, "token"),
  ];
}
