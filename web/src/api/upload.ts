/** Sends a file as a form. Only `XMLHttpRequest` tells how far an upload has come. */

import { API, ApiError, refusal, token, unreachable } from "./client";
import type { Schemas } from "./types";

const MAX_FILE_BYTES = 64 * 2 ** 20;

interface Options {
  fields?: [name: string, value: string][];
  onProgress?: (share: number) => void;
  signal?: AbortSignal;
}

export function upload(path: string, file: File, options: Options = {}): Promise<Schemas["Document"]> {
  // A server that refuses in the middle of an upload looks to a browser like one that has gone.
  if (file.size > MAX_FILE_BYTES) {
    return Promise.reject(new ApiError(413, "file_too_large", "A file may be at most 64 MiB."));
  }

  const form = new FormData();
  for (const [name, value] of [["file_name", file.name], ...(options.fields ?? [])] as const)
    form.append(name, value);
  form.append("file", file, "file");

  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", API + path);
    if (token.get()) request.setRequestHeader("X-Turnkeep-Token", token.get());
    request.upload.onprogress = (event) => options.onProgress?.(event.loaded / event.total);
    request.onload = () =>
      request.status < 300
        ? resolve(JSON.parse(request.responseText))
        : reject(refusal(request.status, request.responseText));
    request.onerror = request.onabort = () => reject(unreachable());
    options.signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
