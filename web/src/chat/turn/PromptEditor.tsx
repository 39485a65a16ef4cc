import { useMutation } from "@tanstack/react-query";
import { Button } from "../../ui/Button";
import { TextArea } from "../../ui/Field";
import { isComposing } from "../../ui/hooks";
import { isSending } from "../composer/keys";
import styles from "./Turn.module.css";

interface Props {
  text: string;
  action: string;
  onType: (text: string) => void;
  /** Returns whether the editing is over. */
  onSave: (text: string) => Promise<boolean>;
  onDone: () => void;
}

export function PromptEditor({ text, action, onType, onSave, onDone }: Props) {
  const saving = useMutation({ mutationFn: () => onSave(text), onSuccess: (isOver) => isOver && onDone() });
  const save = () => text.trim() && !saving.isPending && saving.mutate();

  return (
    <div className={styles.editor}>
      <TextArea
        aria-label="Edit the message"
        autoFocus
        value={text}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        onChange={(event) => onType(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape" && !isComposing(event)) onDone();
          if (!isSending(event)) return;
          event.preventDefault();
          save();
        }}
      />
      <Button onClick={onDone}>Cancel</Button>
      <Button kind="primary" disabled={!text.trim()} busy={saving.isPending} onClick={save}>
        {action}
      </Button>
    </div>
  );
}
