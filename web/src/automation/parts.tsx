/** What the pages of routines, jobs and workflows are laid out with. */

import { useMutation, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { ChevronLeft, Compass } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { isMissing } from "../api/client";
import { me, refresh } from "../api/queries";
import settings from "../forms/parts.module.css";
import { buttonClass } from "../ui/Button";
import { confirm } from "../ui/Dialog";
import { DEVICE_ZONE } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import styles from "./parts.module.css";

type Noun = "routine" | "job" | "workflow";

const TITLES = { routine: "Routines", job: "Jobs", workflow: "Workflows" };

interface FoundProps<Data> {
  noun: Noun;
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** The page of one thing, or in its place the page that says why there is none. */
export function Found<Data>({ noun, query, children }: FoundProps<Data>) {
  if (query.data && !isMissing(query.error)) return children(query.data);

  const back = (
    <Link href={`/${noun}s`} className={buttonClass()}>
      All {noun}s
    </Link>
  );
  return (
    <Page title={TITLES[noun]}>
      {isMissing(query.error) ? (
        <Empty icon={Compass} title={`This ${noun} is not here`} action={back}>
          It has been deleted, or it is someone else’s.
        </Empty>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

export function Back({ href, children }: { href: string; children: ReactNode }) {
  return (
    <Link href={href} className={styles.back}>
      <ChevronLeft /> <bdi className="truncated">{children}</bdi>
    </Link>
  );
}

/** The title of a `Row`, which makes all the row a link. */
export function RowLink({ href, children }: { href: string; children: ReactNode }) {
  return (
    <Link href={href} className={settings.opener}>
      <bdi>{children}</bdi>
    </Link>
  );
}

/** Its children are `Fact`s. */
export function Facts({ children }: { children: ReactNode }) {
  return <dl className={styles.facts}>{children}</dl>;
}

/** Nothing, if it has no value. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** Asks first, and then leaves the page of what it has deleted. */
export function useDeletion(noun: Noun, warning: string, remove: () => Promise<unknown>) {
  const [, navigate] = useLocation();
  return useMutation({
    async mutationFn() {
      if (!(await confirm({ title: `Delete this ${noun}?`, body: warning, action: "Delete", danger: true })))
        return;
      await remove();
      navigate(`/${noun}s`);
      void refresh(noun === "workflow" ? "workflows" : "work");
    },
  });
}

/** The user's time zone, or else the browser's. */
export function useZone(): string {
  return useQuery(me).data?.timezone ?? DEVICE_ZONE;
}

export function Moment({ time }: { time: string }) {
  const date = new Date(time);
  const text = date.toLocaleString(undefined, {
    timeZone: useZone(),
    timeZoneName: "short",
    weekday: "short",
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  return <time dateTime={time}>{text}</time>;
}
