import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Dialog } from "../ui/Dialog";
import { Problem, SHOWS_ERROR, Submit } from "./layout";

interface Props {
  title: string;
  action: string;
  wide?: boolean;
  save: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that closes once it has saved. After a refusal it gives the cause, and keeps what was typed. */
export function FormDialog({ action, save, children, ...dialog }: Props) {
  // What it saves may hold a secret, so it is not kept.
  const saving = useMutation({ mutationFn: save, onSuccess: dialog.onClose, meta: SHOWS_ERROR, gcTime: 0 });
  const actions = <Submit label={action} busy={saving.isPending} onCancel={dialog.onClose} />;
  return (
    <Dialog {...dialog} actions={actions} onSubmit={() => saving.mutate()}>
      {children}
      <Problem error={saving.error} />
    </Dialog>
  );
}
