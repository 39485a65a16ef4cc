import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useId, useState } from "react";
import { FormDialog } from "../forms/FormDialog";
import { Field, Input } from "../ui/Field";
import { counted } from "../ui/format";
import { refile } from "./changes";
import styles from "./Knowledge.module.css";
import { foldersOf, tagsOf, type Doc } from "./queries";

const MOST_OFFERED = 12;

interface Props {
  baseId: string;
  documents: Doc[];
  onSaved: () => void;
  onClose: () => void;
}

/** Edits the folder and the tags that the documents have in common. What they do not share stays. */
export function FilingDialog({ baseId, documents, onSaved, onClose }: Props) {
  const first = documents[0]!;
  const sharedFolder = documents.every((each) => each.folder === first.folder) ? first.folder : undefined;
  const sharedTags = first.tags.filter((tag) => documents.every((each) => each.tags.includes(tag)));

  const listId = useId();
  const [folder, setFolder] = useState(sharedFolder);
  const [typed, setTyped] = useState(sharedTags.join(", "));
  const folders = useQuery(foldersOf(baseId)).data ?? [];
  const known = useQuery(tagsOf(baseId)).data ?? [];

  // A tag that the API was given may itself hold a comma.
  const whole = sharedTags.filter((tag) => /[,，、]/.test(tag) && typed.includes(tag));
  const rest = whole.reduce((text, tag) => text.replace(tag, ""), typed);
  const tags = [...whole, ...rest.split(/[,，、]/)].map((tag) => tag.trim().toLowerCase()).filter(Boolean);
  const offered = known.filter(({ tag }) => !tags.includes(tag)).sort((a, b) => b.documents - a.documents);

  const save = () =>
    refile(documents, (each) => ({
      folder,
      tags: [...each.tags.filter((tag) => !sharedTags.includes(tag)), ...tags],
    })).then(onSaved);

  const isWatched = documents.some((each) => each.watched);
  return (
    <FormDialog title="Folder and tags" action="Save" save={save} onClose={onClose}>
      <p className="muted">
        <bdi>{documents.length > 1 ? counted(documents.length, "document") : first.title}</bdi>
      </p>
      <Field
        label="Folder"
        hint={
          isWatched
            ? "A watched document is moved by moving its file."
            : "Such as Manuals/Pumps. A new one is made for you."
        }
      >
        <Input
          list={listId}
          disabled={isWatched}
          placeholder={folder === undefined ? "Each stays where it is" : "None"}
          value={folder ?? ""}
          onChange={(event) => setFolder(event.target.value)}
        />
      </Field>
      <datalist id={listId}>
        {folders.map(({ id, path }) => (
          <option key={id} value={path} />
        ))}
      </datalist>
      <Field label="Tags" hint="With commas between them.">
        <Input data-autofocus value={typed} onChange={(event) => setTyped(event.target.value)} />
      </Field>
      {offered.length > 0 && (
        <div className={styles.offers}>
          {offered.slice(0, MOST_OFFERED).map(({ tag }) => (
            <button
              key={tag}
              type="button"
              aria-label={`Add ${tag}`}
              onClick={() => setTyped([...tags, tag].join(", "))}
            >
              <Plus /> {tag}
            </button>
          ))}
        </div>
      )}
    </FormDialog>
  );
}
