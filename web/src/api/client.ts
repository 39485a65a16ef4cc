/** The page's one client and one socket, which act by its login. */

import { ApiError, Client } from "@turnkeep/client";
import { stored } from "../ui/stored";

export const API = "/api/v1";

/** Shows the server that a request comes from this page. The cookie alone only lets one read. */
export const token = stored("token", "");
export const signedOut = new EventTarget();

export const loginHeaders = (): Record<string, string> =>
  token.get() ? { "X-Turnkeep-Token": token.get() } : {};

export function noteStatus(status: number): void {
  if (status === 401) signedOut.dispatchEvent(new Event("change"));
}

export const client = new Client({
  headers: loginHeaders,
  async fetch(request, init) {
    const response = await fetch(request, init);
    noteStatus(response.status);
    return response;
  },
  // A person is told of an outage at once. Queries and the outbox try again by themselves.
  patience: 0,
});

export const { api } = client;
export const socket = client.socket();

/** The body of an answer: `body(api.GET("/me"))`. */
export async function body<Data>(call: Promise<{ data: Data }>): Promise<Data> {
  return (await call).data;
}

/** Whether an address names nothing: what it named is gone, or its id is no id. */
export const isMissing = (error: Error | null | undefined) =>
  error instanceof ApiError && [404, 422].includes(error.status);

export const inSession = (session_id: string) => ({ params: { path: { session_id } } });
export const inTurn = (session_id: string, turn_id: string) => ({
  params: { path: { session_id, turn_id } },
});
