/** Messages that have not reached a chat. There is no section while there are none. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleAlert, X } from "lucide-react";
import { api, body } from "../../api/client";
import { refresh } from "../../api/queries";
import { Section } from "../../forms/layout";
import { Button, IconButton } from "../../ui/Button";
import { ago } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Failure } from "../../ui/States";
import { tell } from "../../ui/toasts";
import { APPS } from "./apps";

const named = (delivery_id: string) => ({ params: { path: { delivery_id } } });

export function Failures() {
  const { data, error, refetch } = useQuery({
    queryKey: ["failed-deliveries"],
    queryFn: () => body(api.GET("/failed-deliveries")),
    refetchInterval: 5000,
  });
  const onSettled = () => refresh("failed-deliveries");
  const retry = useMutation({
    mutationFn: (id: string) => api.POST("/failed-deliveries/{delivery_id}/retry", named(id)),
    onSuccess: () => tell("It is back in the outbox."),
    onSettled,
  });
  const dismiss = useMutation({
    mutationFn: (id: string) => api.DELETE("/failed-deliveries/{delivery_id}", named(id)),
    onSettled,
  });

  if (!data) return error && <Failure error={error} retry={refetch} />;
  if (!data.total) return null;
  const some =
    data.total > data.items.length ? ` These are the latest ${data.items.length} of ${data.total}.` : "";
  return (
    <Section title="Not delivered" about={`They are kept for 30 days.${some}`}>
      <Rows label="Not delivered">
        {data.items.map(({ id, app, text, problem, created_at }) => (
          <Row
            key={id}
            lead={<CircleAlert />}
            title={<bdi>{text || "Files"}</bdi>}
            detail={`For ${APPS[app].label}, ${ago(created_at)}. ${problem}`}
          >
            <Button busy={retry.isPending && retry.variables === id} onClick={() => retry.mutate(id)}>
              Send again
            </Button>
            <IconButton label="Dismiss" icon={X} onClick={() => dismiss.mutate(id)} />
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
