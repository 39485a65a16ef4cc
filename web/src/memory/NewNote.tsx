import { useMutation } from "@tanstack/react-query";
import { useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { Button } from "../ui/Button";
import { Checkbox, TextArea } from "../ui/Field";
import { typedSince } from "../ui/format";
import { isComposing } from "../ui/hooks";
import styles from "./Memory.module.css";

const LONGEST = 1000;

export function NewNote() {
  const [text, setText] = useState("");
  const [pinned, setPinned] = useState(false);
  const save = useMutation({
    mutationFn: (text: string) => api.POST("/memories", { body: { text, pinned } }),
    onSuccess(_, saved) {
      setText((now) => typedSince(saved, now));
      setPinned(false);
      void refresh("memories");
    },
  });

  const excess = [...text.trim()].length - LONGEST;
  const isReady = !!text.trim() && excess <= 0 && !save.isPending;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isReady) save.mutate(text);
  }

  function key(event: KeyboardEvent) {
    if (event.key === "Enter" && !event.shiftKey && !isComposing(event)) submit(event);
  }

  return (
    <form className={styles.form} onSubmit={submit}>
      <TextArea
        aria-label="New note"
        placeholder="Such as: I prefer metric units and short answers."
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={key}
      />
      <div>
        <Checkbox label="Pin it" checked={pinned} onChange={(event) => setPinned(event.target.checked)} />
        <span role="status">
          {excess > 0 && `Too long by ${excess.toLocaleString("en")}. A note has up to 1,000 characters.`}
        </span>
        <Button type="submit" kind="primary" disabled={!isReady}>
          Remember
        </Button>
      </div>
    </form>
  );
}
