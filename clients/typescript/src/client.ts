/** The client: the whole API as `api`, and methods for what takes more than one plain call. */

import { Answer } from "./answer.js";
import { every, fileForm, filled, typedApi, type Api } from "./api.js";
import { events, type EventOptions } from "./events.js";
import { Http, type ClientOptions } from "./http.js";
import type { SocketOptions } from "./line.js";
import { newKey } from "./retries.js";
import { Socket } from "./socket.js";
import type { Gate, Schemas, Session, SessionEvent, Turn } from "./types.js";

export interface Once {
  /** By default a new one, which covers this call's own retries. Your own also covers a crash of your program. */
  idempotencyKey?: string;
  /** Ends the call, and not the turn. */
  signal?: AbortSignal;
}

export type SendOptions = Omit<Schemas["NewTurn"], "prompt"> & Once;

export class Client {
  /** Every route under `/api/v1`, typed: `const { data } = await client.api.GET("/me")`. */
  readonly api: Api;
  private http: Http;

  constructor(options: ClientOptions = {}) {
    this.http = new Http(options);
    this.api = typedApi(this.http);
  }

  /** The address of a route, such as `/artifacts/ID/content`. */
  url(path: string): string {
    return this.http.base + path;
  }

  /** `fetch`, with the client's credentials, retries and errors. It takes a route, or an address within the API. */
  async fetch(target: string | Request, init?: RequestInit): Promise<Response> {
    const isRoute = typeof target === "string" && target.startsWith("/");
    return this.http.send(new Request(isRoute ? this.url(target) : target, init));
  }

  async createSession(options: Schemas["NewSession"] & Once = {}): Promise<Session> {
    const { header, ...request } = keyed(options);
    return (await this.api.POST("/sessions", { params: { header }, ...request })).data;
  }

  /** A new session with the history through a turn, made exactly once. */
  async fork(
    session_id: string,
    turn_id: string,
    options: Omit<Schemas["Fork"], "turn_id"> & Once = {},
  ): Promise<Session> {
    const { header, ...request } = keyed({ ...options, turn_id });
    const params = { path: { session_id }, header };
    return (await this.api.POST("/sessions/{session_id}/fork", { params, ...request })).data;
  }

  /** Store a prompt, exactly once. */
  async send(session_id: string, prompt: string, options: SendOptions = {}): Promise<Turn> {
    const { header, ...request } = keyed({ ...options, prompt });
    const params = { path: { session_id }, header };
    return (await this.api.POST("/sessions/{session_id}/turns", { params, ...request })).data as Turn;
  }

  /** Send a prompt, and follow its answer. */
  async ask(sessionId: string, prompt: string, options: SendOptions = {}): Promise<Answer> {
    return this.follow(await this.send(sessionId, prompt, options), options);
  }

  /** The answer of any turn, from its start. */
  follow(turn: Turn, { signal }: { signal?: AbortSignal } = {}): Answer {
    return new Answer(this, turn, signal);
  }

  /** Answer a turn's prompt again on a new branch; or, with a `prompt`, that one in its place. */
  async resend(
    session_id: string,
    turn_id: string,
    options: Partial<Schemas["EditedTurn"]> & Once = {},
  ): Promise<Turn> {
    const { header, signal, body } = keyed(options);
    const [route, { prompt }] = ["/sessions/{session_id}/turns/{turn_id}", body] as const;
    const request = { params: { path: { session_id, turn_id }, header }, signal };
    const { data } = await (prompt === undefined
      ? this.api.POST(`${route}/regenerate`, { ...request, body })
      : this.api.POST(`${route}/edit`, { ...request, body: { ...body, prompt } }));
    return data as Turn;
  }

  /** Stop the live turn and the queue. A stop that names its turn cannot hit a later one, so it is retried. */
  async stop(session_id: string, turn_id?: string): Promise<Turn[]> {
    const { data } = await this.api.POST("/sessions/{session_id}/stop", {
      params: { path: { session_id } },
      body: { turn_id },
      fetch: turn_id ? this.http.repeating : undefined,
    });
    return data.items;
  }

  /** A session's or a turn's events. None is missed or repeated, whatever becomes of the connection. */
  events(sessionId: string, options: EventOptions = {}): AsyncGenerator<SessionEvent, void> {
    return events(this.http, sessionId, options);
  }

  /** The gates that are open, in one session or in all. */
  gates(session_id?: string): Promise<Gate[]> {
    return every((page) => this.api.GET("/gates", { params: { query: { session_id, ...page } } }));
  }

  async answerGate(gate_id: string, body: Schemas["GateAnswer"]): Promise<Gate> {
    return (await this.api.POST("/gates/{gate_id}", { params: { path: { gate_id } }, body })).data;
  }

  /** Store a file for one session. A prompt names it in `attachment_ids`. */
  async attach(sessionId: string, file: File): Promise<Schemas["Document"]> {
    return this.upload(filled("/sessions/{sessionId}/attachments", { sessionId }), fileForm(file));
  }

  async addDocument(
    baseId: string,
    file: File,
    { folder = "", tags = [] }: { folder?: string; tags?: string[] } = {},
  ): Promise<Schemas["Document"]> {
    const form = fileForm(file, [["folder", folder], ...tags.map((tag): [string, string] => ["tags", tag])]);
    return this.upload(filled("/knowledge-bases/{baseId}/documents", { baseId }), form);
  }

  /** One WebSocket for any number of sessions. It connects when it is opened. */
  socket(options: SocketOptions = {}): Socket {
    return new Socket(this.http, options);
  }

  /** The server knows a file that it has already, so a second try adds nothing. */
  private async upload(path: string, body: FormData): Promise<Schemas["Document"]> {
    return (await this.http.repeating(new Request(this.url(path), { method: "POST", body }))).json();
  }
}

function keyed<Options extends Once>({ idempotencyKey = newKey(), signal, ...body }: Options) {
  return { header: { "idempotency-key": idempotencyKey }, signal, body };
}
