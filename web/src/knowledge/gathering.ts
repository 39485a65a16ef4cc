/** Turns what was picked or dropped into files, each with its folder. */

// A folder gives what `turnkeep knowledge add` would take from it, so that no key is uploaded by accident.
const DOCUMENT = /\.(pdf|docx|xlsx?|pptx|epub|x?html|htm|md|markdown|te?xt|rst|[ct]sv|jsonl?|eml|msg)$/i;
const LEFT_OUT = /^(\.|~\$|id_(rsa|dsa|ecdsa|ed25519)|(node_modules|__pycache__|__MACOSX|\$RECYCLE\.BIN)$)/i;

export interface Found {
  files: { file: File; folder: string }[];
  /** How many files and folders were left out. */
  others: number;
}

const isWanted = (name: string) => DOCUMENT.test(name) && !LEFT_OUT.test(name);

export function picked(list: Iterable<File>): Found {
  const all = [...list].map((file) => ({ file, names: file.webkitRelativePath.split("/").slice(0, -1) }));
  const files = all
    .filter(
      ({ file, names }) =>
        !names.length || (isWanted(file.name) && !names.slice(1).some((name) => LEFT_OUT.test(name))),
    )
    .map(({ file, names }) => ({ file, folder: names.join("/") }));
  return { files, others: all.length - files.length };
}

export async function dropped(transfer: DataTransfer): Promise<Found> {
  // The transfer is emptied once its event is over.
  const items = [...transfer.items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));

  const found: Found = { files: [], others: 0 };
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await walk(entry as FileSystemDirectoryEntry, found);
    else if (file) found.files.push({ file, folder: "" });
  }
  return found;
}

async function walk(folder: FileSystemDirectoryEntry, found: Found): Promise<void> {
  const reader = folder.createReader();
  for (;;) {
    // Each call gives only the next hundred or so.
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!entries.length) return;

    for (const entry of entries) {
      if (entry.isDirectory && !LEFT_OUT.test(entry.name)) {
        await walk(entry as FileSystemDirectoryEntry, found);
      } else if (entry.isFile && isWanted(entry.name)) {
        const file = await new Promise<File>((resolve, reject) =>
          (entry as FileSystemFileEntry).file(resolve, reject),
        );
        found.files.push({ file, folder: folder.fullPath });
      } else {
        found.others += 1;
      }
    }
  }
}
