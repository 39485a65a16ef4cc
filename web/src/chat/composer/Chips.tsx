/** The files and mentions of a draft. */

import { Paperclip, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../ui/Button";
import { Progress } from "../../ui/States";
import { useStore } from "../../ui/stored";
import { detach, draftOf, uploads } from "../drafts";
import styles from "./Composer.module.css";
import { ICONS } from "./Offers";

export function Chips({ sessionId }: { sessionId?: string }) {
  const store = draftOf(sessionId);
  const { files, mentions } = useStore(store);
  const sending = useStore(uploads).filter((each) => each.sessionId === sessionId);
  if (!files.length && !mentions.length && !sending.length) return null;

  return (
    <ul aria-label="Files and mentions" className={styles.chips}>
      {mentions.map((mention) => (
        <Chip
          key={`${mention.kind} ${mention.id}`}
          icon={ICONS[mention.kind]}
          name={mention.name}
          onRemove={() =>
            store.update((draft) => ({
              ...draft,
              mentions: draft.mentions.filter((each) => each !== mention),
            }))
          }
        />
      ))}
      {files.map((file) => (
        <Chip key={file.id} icon={Paperclip} name={file.name} onRemove={() => detach(sessionId!, file)} />
      ))}
      {sending.map(({ name, share, cancel }, index) => (
        <Chip key={index} icon={Paperclip} name={name} onRemove={() => cancel.abort()}>
          <Progress label={`Uploading ${name}`} share={share} />
        </Chip>
      ))}
    </ul>
  );
}

interface ChipProps {
  icon: LucideIcon;
  name: string;
  onRemove: () => void;
  children?: ReactNode;
}

function Chip({ icon: Icon, name, onRemove, children }: ChipProps) {
  return (
    <li>
      <Icon />
      <span className="truncated">{name}</span>
      <IconButton label={`Remove ${name}`} icon={X} onClick={onRemove} />
      {children}
    </li>
  );
}
