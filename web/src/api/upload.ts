/** Sends a file as a form. Only `XMLHttpRequest` tells how far an upload has come. */

import { ApiError, fileForm, UnreachableError, type Schemas } from "@turnkeep/client";
import { API, loginHeaders, noteStatus } from "./client";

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

  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", API + path);
    for (const [name, value] of Object.entries(loginHeaders())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => options.onProgress?.(event.loaded / event.total);
    request.onload = () => {
      noteStatus(request.status);
      try {
        if (request.status < 300) return resolve(JSON.parse(request.responseText));
      } catch {
        // Something in front of the server has answered, such as a proxy with its page to sign in.
      }
      reject(ApiError.of(request.status, request.responseText));
    };
    request.onerror = request.onabort = () => reject(new UnreachableError());
    options.signal?.addEventListener("abort", () => request.abort());
    request.send(fileForm(file, options.fields));
  });
}
