import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { Button } from "../../ui/Button";
import { TextArea } from "../../ui/Field";
import { isComposing } from "../../ui/hooks";
import { focusComposer } from "../composer/focus";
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

function focusAtEnd(field: HTMLTextAreaElement | null): void {
  field?.setSelectionRange(field.value.length, field.value.length);
  field?.focus();
}

export function PromptEditor({ text, action, onType, onSave, onDone }: Props) {
  const editor = useRef<HTMLDivElement>(null);
  const saving = useMutation({ mutationFn: () => onSave(text), onSuccess: (isOver) => isOver && close() });
  const save = () => text.trim() && !saving.isPending && saving.mutate();

  function close() {
    onDone();
    // The focus would else be nowhere. But a save may end after the user has gone on to something else.
    if (document.activeElement === document.body || editor.current?.contains(document.activeElement))
      focusComposer();
  }

  return (
    <div ref={editor} className={styles.editor}>
      <TextArea
        aria-label="Edit the message"
        ref={focusAtEnd}
        value={text}
        onChange={(event) => onType(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape" && !isComposing(event)) close();
          if (!isSending(event)) return;
          event.preventDefault();
          save();
        }}
      />
      <Button onClick={close}>Cancel</Button>
      <Button kind="primary" disabled={!text.trim()} busy={saving.isPending} onClick={save}>
        {action}
      </Button>
    </div>
  );
}
