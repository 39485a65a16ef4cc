import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { TextArea } from "../../ui/Field";
import { isComposing } from "../../ui/hooks";
import { isSending } from "../composer/keys";
import styles from "./Turn.module.css";

interface Props {
  text: string;
  action: string;
  /** Returns whether the editing is over. */
  onSave: (text: string) => Promise<boolean>;
  onDone: () => void;
}

export function PromptEditor({ text, action, onSave, onDone }: Props) {
  const [typed, setTyped] = useState(text);
  const saving = useMutation({ mutationFn: () => onSave(typed), onSuccess: (isOver) => isOver && onDone() });
  const save = () => typed.trim() && !saving.isPending && saving.mutate();

  return (
    <div className={styles.editor}>
      <TextArea
        aria-label="Edit the message"
        autoFocus
        value={typed}
        onFocus={({ target }) => target.setSelectionRange(typed.length, typed.length)}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape" && !isComposing(event)) onDone();
          if (!isSending(event)) return;
          event.preventDefault();
          save();
        }}
      />
      <Button onClick={onDone}>Cancel</Button>
      <Button kind="primary" disabled={!typed.trim()} busy={saving.isPending} onClick={save}>
        {action}
      </Button>
    </div>
  );
}
