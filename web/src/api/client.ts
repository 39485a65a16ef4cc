/** Typed calls to the API. Every failure is an `ApiError` whose message can be shown as it is. */

import createClient from "openapi-fetch";
import { stored } from "../ui/stored";
import type { paths } from "./schema";
import type { Schemas } from "./types";

export const API = "/api/v1";
const PAGE_SIZE = 200;

type Routes = {
  [Path in keyof paths as Path extends `${typeof API}${infer Rest}` ? Rest : never]: paths[Path];
};

/** Shows the server that a request comes from this page. The cookie alone only lets one read. */
export const token = stored("token", "");
export const signedOut = new EventTarget();

export class ApiError extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same request may well succeed in a moment. A proxy answers 502 or 504 while the server is down. */
  get isPassing(): boolean {
    return this.status === 0 || this.status === 503 || (this.status > 501 && this.code === "http_error");
  }
}

export const unreachable = () => new ApiError(0, "unreachable", "The server cannot be reached.");

export function refusal(status: number, body: string): ApiError {
  if (status === 401) signedOut.dispatchEvent(new Event("change"));
  try {
    const { error, error_code } = JSON.parse(body) as Schemas["ErrorBody"];
    if (error_code) return new ApiError(status, error_code, error);
  } catch {
    // Something in front of the server has answered.
  }
  return new ApiError(status, "http_error", `The server answered with status ${status}.`);
}

/** `fetch`, as the API wants it. */
export async function send(request: Request): Promise<Response> {
  if (token.get()) request.headers.set("X-Turnkeep-Token", token.get());
  const response = await fetch(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : unreachable();
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

export const api = createClient<Routes>({ baseUrl: API, fetch: send });

/** The body of an answer: `await body(api.GET("/me"))`. */
export async function body<Data>(call: Promise<{ data?: Data }>): Promise<Data> {
  return (await call).data as Data;
}

/** All the items of a list. */
export async function every<Item>(
  read: (page: { limit: number; offset: number }) => Promise<{ data?: { items: Item[]; total: number } }>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (;;) {
    const page = await body(read({ limit: PAGE_SIZE, offset: items.length }));
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

export const inSession = (session_id: string) => ({ params: { path: { session_id } } });
export const inTurn = (session_id: string, turn_id: string) => ({
  params: { path: { session_id, turn_id } },
});

/** `crypto.randomUUID` is missing over plain HTTP. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}
