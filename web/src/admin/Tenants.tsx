import { useQuery } from "@tanstack/react-query";
import { Building2, ChevronRight, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { RowLink } from "../automation/parts";
import { Section } from "../forms/layout";
import { Button } from "../ui/Button";
import { ago, counted } from "../ui/format";
import { Row, Rows } from "../ui/Page";
import { Loaded } from "../ui/States";
import { NameDialog } from "./NameDialog";
import { tenants } from "./queries";

export function Tenants() {
  const [isCreating, setCreating] = useState(false);
  const create = (name: string) => api.POST("/tenants", { body: { name } }).then(() => refresh("users"));

  const action = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New tenant
    </Button>
  );
  return (
    <Section
      title="Tenants"
      about="Each has its own users, admins and groups, and sees of another only what is shared with it."
      action={action}
    >
      <Loaded query={useQuery(tenants)}>
        {(all) => (
          <Rows label="Tenants">
            {all.map(({ name, users, created_at }) => (
              <Row
                key={name}
                lead={<Building2 />}
                title={<RowLink href={`/users?${new URLSearchParams({ tenant: name })}`}>{name}</RowLink>}
                detail={`${counted(users, "user")} · made ${ago(created_at)}`}
              >
                <ChevronRight />
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
      {isCreating && (
        <NameDialog
          title="New tenant"
          hint="Its users give it when they sign in by password. It cannot be changed later."
          save={create}
          onClose={() => setCreating(false)}
        />
      )}
    </Section>
  );
}
