/** Who did what to whom, newest first. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { History } from "lucide-react";
import { api, body } from "../api/client";
import { Moment } from "../automation/parts";
import { Section, Vacant } from "../forms/layout";
import styles from "../forms/parts.module.css";
import { Select } from "../ui/Field";
import { Row } from "../ui/Page";
import { Badge, Loaded } from "../ui/States";
import { FilterBar, Paged, TenantFilter, useFilters, UserFilter } from "./filters";
import { useTenantNames } from "./queries";

type Entry = Schemas["AuditEntry"];

/** Each action's name, what its actor did, and the words that lead to the user whom it concerned. */
const ACTIONS: Record<Entry["action"], [name: string, deed: string, toSubject?: string]> = {
  "sessions.listed": ["Sessions listed", "listed the sessions", "of"],
  "session.read": ["Session read", "read a session", "of"],
  "user.signed_in": ["Signed in", "signed in"],
  "user.created": ["User added", "added a user", "named"],
  "user.changed": ["User changed", "changed the account", "of"],
  "user.erased": ["User erased", "erased a user"],
  "key.created": ["Key made", "made a key", "for"],
  "key.revoked": ["Key revoked", "revoked a key", "of"],
  "group.created": ["Group made", "made a group"],
  "group.deleted": ["Group deleted", "deleted a group"],
  "group.joined": ["Added to a group", "began a membership", "for"],
  "group.left": ["Removed from a group", "ended a membership", "of"],
  "share.created": ["Shared", "shared something"],
  "share.deleted": ["Share ended", "ended a share"],
  "tenant.created": ["Tenant made", "made a tenant"],
};
/** What a detail that is true or false says. */
const FLAGS: Record<string, [ifTrue: string, ifFalse?: string]> = {
  disabled: ["disabled", "enabled"],
  email: ["email changed"],
  password: ["password changed"],
  outside: ["with another tenant"],
};

export function AuditLog() {
  const filters = useFilters();
  const hasTenants = useTenantNames().length > 0;
  const query = {
    action: filters.get("action") as Entry["action"] | undefined,
    tenant: filters.get("tenant"),
    user_id: filters.get("user"),
    ...filters.page,
  };
  const entries = useQuery({
    queryKey: ["audit", query],
    queryFn: () => body(api.GET("/audit-log", { params: { query } })),
    placeholderData: keepPreviousData,
  });

  const row = ({ id, tenant, target_id, details, created_at, ...deed }: Entry) => (
    <Row
      key={id}
      title={
        <div className={styles.line}>
          <Deed {...deed} />
          {said(details).map((text) => (
            <Badge key={text}>{text}</Badge>
          ))}
        </div>
      }
      detail={
        <>
          <Moment time={created_at} />
          {hasTenants && ` · in ${tenant}`}
          {target_id && <span title={target_id}> · id {target_id.slice(0, 8)}</span>}
        </>
      }
    />
  );

  return (
    <Section
      title="Audit log"
      about="Sign-ins, changes to users, keys, groups and shares, and each look at another’s sessions."
    >
      <FilterBar>
        <UserFilter filters={filters} />
        <Select
          aria-label="Action"
          value={query.action ?? ""}
          onChange={({ target }) => filters.set("action", target.value)}
        >
          <option value="">All actions</option>
          {Object.entries(ACTIONS).map(([action, [label]]) => (
            <option key={action} value={action}>
              {label}
            </option>
          ))}
        </Select>
        <TenantFilter filters={filters} />
      </FilterBar>
      <Loaded query={entries}>
        {({ items, total }) =>
          total ? (
            <Paged label="Audit log" filters={filters} total={total}>
              {items.map(row)}
            </Paged>
          ) : (
            <Vacant icon={History} title="No entries" />
          )
        }
      </Loaded>
    </Section>
  );
}

function Deed({ action, actor, subject }: Pick<Entry, "action" | "actor" | "subject">) {
  const [, deed, toSubject] = ACTIONS[action];
  const named = (name: string) => (
    <strong>
      <bdi>{name}</bdi>
    </strong>
  );
  return (
    <span>
      {actor ? named(actor) : "A command on the server, or an erased user,"} {deed}
      {toSubject && subject && (
        <>
          {" "}
          {toSubject} {named(subject)}
        </>
      )}
    </span>
  );
}

function said(details: Entry["details"]): string[] {
  return Object.entries(details).flatMap(([name, value]) =>
    typeof value === "boolean" ? ((FLAGS[name] ?? [name])[value ? 0 : 1] ?? []) : `${name}: ${value}`,
  );
}
