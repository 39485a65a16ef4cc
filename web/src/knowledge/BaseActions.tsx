/** What is done with a base as a whole: it is asked, shared, renamed or deleted. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { MessageSquare, Pencil, Share2, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, body } from "../api/client";
import { cache, refresh } from "../api/queries";
import { useMay } from "../api/rights";
import { draftOf, NO_DRAFT } from "../chat/drafts";
import { allowedChoices } from "../chat/starting";
import { ShareDialog } from "../sharing/ShareDialog";
import { Button } from "../ui/Button";
import { confirm } from "../ui/Dialog";
import { counted } from "../ui/format";
import { Menu } from "../ui/Menu";
import { BaseDialog } from "./BaseDialog";
import { foldersOf, inBase, refreshBase, sizeOf, type Base } from "./queries";
import { uploadsTo } from "./uploads";

export function BaseActions({ base, isOwn }: { base: Base; isOwn: boolean }) {
  const [, navigate] = useLocation();
  const [isEditing, setEditing] = useState(false);
  const [isSharing, setSharing] = useState(false);
  const mayAsk = useMay("chat");
  const mayShare = useMay("sharing") && base.access === "owner";
  const folders = useQuery(foldersOf(base.id)).data;

  const ask = useMutation({
    async mutationFn() {
      const { id } = await body(
        api.POST("/sessions", { body: { source: "web", ...allowedChoices(), agent: "quick" } }),
      );
      draftOf(id).set({ ...NO_DRAFT, mentions: [{ kind: "base", id: base.id, name: base.name }] });
      void refresh("sessions");
      navigate(`~/chat/${id}`);
    },
  });

  const remove = useMutation({
    async mutationFn() {
      const isSure = await confirm({
        title: "Delete this base?",
        body: `“${base.name}” is erased for good, with its ${counted(sizeOf(base), "document")}. The files of a watched folder are left alone.`,
        action: "Delete",
        danger: true,
      });
      if (!isSure) return;
      uploadsTo(base.id).cancel();
      await api.DELETE("/knowledge-bases/{base_id}", inBase(base.id));
      await cache.resetQueries({ queryKey: ["bases"] });
      navigate("~/knowledge");
    },
  });

  return (
    <>
      {mayShare && (
        <Button icon={Share2} onClick={() => setSharing(true)}>
          Share
        </Button>
      )}
      {mayAsk && (
        <Button icon={MessageSquare} busy={ask.isPending} onClick={() => ask.mutate()}>
          Ask
        </Button>
      )}
      {isOwn && (
        <Menu
          label="More for this base"
          items={[
            { label: "Rename", icon: Pencil, run: () => setEditing(true) },
            { label: "Delete the base", icon: Trash2, danger: true, run: remove.mutate },
          ]}
        />
      )}
      {isSharing && (
        <ShareDialog
          name={base.name}
          thing={{ knowledge_base_id: base.id }}
          folders={folders}
          onChange={() => refreshBase(base.id)}
          onClose={() => setSharing(false)}
        />
      )}
      {isEditing && <BaseDialog base={base} onClose={() => setEditing(false)} />}
    </>
  );
}
