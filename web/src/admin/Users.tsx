import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { ChevronRight, Plus, SearchX, User } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, body } from "../api/client";
import { refresh } from "../api/queries";
import { ROLES, useMay, useMe, type Role } from "../api/rights";
import { RowLink } from "../automation/parts";
import { Text, VERBATIM } from "../forms/controls";
import { FormDialog } from "../forms/FormDialog";
import { Section, Vacant } from "../forms/layout";
import styles from "../forms/parts.module.css";
import { NewPassword } from "../settings/Password";
import { RolePicker } from "../settings/pickers";
import { Button } from "../ui/Button";
import { Field, SearchInput, Select } from "../ui/Field";
import { counted } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { Row } from "../ui/Page";
import { Badge, Loaded } from "../ui/States";
import { FilterBar, Paged, TenantFilter, useFilters } from "./filters";
import { useTenantNames } from "./queries";

export const ROLE_HINT =
  "An admin looks after a tenant’s users, and can read their sessions. An operator runs the server.";
export const EMAIL_HINT = "Whoever proves this address at the tenant’s sign-in provider is this user.";

export function Users() {
  const filters = useFilters();
  const [isAdding, setAdding] = useState(false);
  const [typed, setTyped] = useState(filters.get("search") ?? "");
  const hasTenants = useTenantNames().length > 0;

  const query = {
    search: useSettled(typed.trim()) || undefined,
    tenant: filters.get("tenant"),
    end_users: !!filters.get("end_users"),
    ...filters.page,
  };
  const users = useQuery({
    queryKey: ["users", "page", query],
    queryFn: () => body(api.GET("/users", { params: { query } })),
    placeholderData: keepPreviousData,
  });

  const row = ({ id, name, role, tenant, email, sessions, disabled }: Schemas["UserAccount"]) => (
    <Row
      key={id}
      lead={<User />}
      title={<RowLink href={`/users/${id}`}>{name}</RowLink>}
      detail={[hasTenants && tenant, email !== name && email, counted(sessions, "session")]
        .filter(Boolean)
        .join(" · ")}
    >
      {disabled && <Badge tone="warning">Disabled</Badge>}
      {role !== "member" && <Badge tone="accent">{ROLES[role]}</Badge>}
      <ChevronRight />
    </Row>
  );

  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add user
    </Button>
  );
  return (
    <Section
      title="Users"
      about="Each has their own chats, agents and knowledge, until they share them."
      action={add}
    >
      <FilterBar>
        <SearchInput
          label="Search by name or email"
          maxLength={200}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            filters.set("search", target.value);
          }}
        />
        <TenantFilter filters={filters} />
        <Select
          aria-label="Kind"
          value={filters.get("end_users") ?? ""}
          onChange={({ target }) => filters.set("end_users", target.value)}
        >
          <option value="">Users</option>
          <option value="1">Apps’ end users</option>
        </Select>
      </FilterBar>
      <Loaded query={users}>
        {({ items, total }) =>
          total ? (
            <Paged label="Users" filters={filters} total={total} byName>
              {items.map(row)}
            </Paged>
          ) : (
            <Vacant icon={SearchX} title="No user matches" />
          )
        }
      </Loaded>
      {isAdding && <NewUser usualTenant={query.tenant} onClose={() => setAdding(false)} />}
    </Section>
  );
}

function NewUser({ usualTenant, onClose }: { usualTenant?: string; onClose: () => void }) {
  const [, navigate] = useLocation();
  const admin = useMe();
  const isOperator = useMay("operate");
  const tenants = useTenantNames();
  const [name, setName] = useState("");
  const [tenant, setTenant] = useState(usualTenant ?? admin.tenant);
  const [role, setRole] = useState<Role>("member");
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");

  async function save() {
    const fields = { name, tenant, role, email: email || null, password: password || null };
    const { id } = await body(api.POST("/users", { body: fields }));
    void refresh("users");
    navigate(`/users/${id}`);
  }

  return (
    <FormDialog title="Add a user" action="Add" save={save} onClose={onClose}>
      <Field label="Name" hint="They sign in with it, and it cannot be changed later.">
        <Text {...VERBATIM} data-autofocus required maxLength={200} value={name} onValue={setName} />
      </Field>
      {tenants.length > 0 && (
        <Field label="Tenant">
          <Select value={tenant} onChange={({ target }) => setTenant(target.value)}>
            {tenants.map((each) => (
              <option key={each} value={each}>
                {each}
              </option>
            ))}
          </Select>
        </Field>
      )}
      <Field label="Role" hint={ROLE_HINT}>
        <RolePicker highest={isOperator ? "operator" : "admin"} value={role} onValue={setRole} />
      </Field>
      {!admin.scopes && (
        <div className={styles.stack}>
          <Field label="Email (optional)" hint={EMAIL_HINT}>
            <Text {...VERBATIM} type="email" value={email} onValue={setEmail} />
          </Field>
          <NewPassword
            label="Password (optional)"
            hint="Or make them a key in the next step."
            value={password}
            onValue={setPassword}
          />
        </div>
      )}
    </FormDialog>
  );
}
