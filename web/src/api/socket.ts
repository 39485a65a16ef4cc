/**
 * One WebSocket for each tab, which mends itself and resumes every session from its cursor.
 *
 * A browser allows six event streams to one server, over all its tabs. It has no such limit on sockets.
 */

import { Store } from "../ui/stored";
import { API, api, body } from "./client";
import type { Schemas, SessionEvent } from "./types";

const PING_MS = 10_000;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 2000;

export interface Follower {
  sessionId: string;
  cursor(): number;
  take(events: SessionEvent[]): void;
  /** The session is gone, or its cursor is no longer good. */
  lose(): void;
}

export function socketAddress(path: string, ticket: string): string {
  return `${location.origin.replace(/^http/, "ws")}${API}${path}?ticket=${encodeURIComponent(ticket)}`;
}

class Socket {
  readonly state = new Store<"starting" | "open" | "lost">("starting");
  readonly onSessions = new Set<(frame: Schemas["SessionsChanged"]) => void>();

  private socket?: WebSocket;
  private followers = new Map<number, Follower>();
  private lastId = 0;
  private failures = 0;
  private isWanted = false;
  private isAsking = false;
  private awaitsPong = false;
  private retry?: number;

  /** Keeps it open until the returned function is called. */
  start(): () => void {
    const probe = () => this.probe();
    const beat = setInterval(probe, PING_MS);
    const wake = () => document.hidden || this.awaitsPong || probe();
    const ending = new AbortController();
    addEventListener("online", wake, { signal: ending.signal });
    document.addEventListener("visibilitychange", wake, { signal: ending.signal });

    this.isWanted = true;
    void this.connect();
    return () => {
      this.isWanted = false;
      clearInterval(beat);
      ending.abort();
      this.drop();
    };
  }

  follow(follower: Follower): () => void {
    const id = ++this.lastId;
    this.followers.set(id, follower);
    this.ask(id);
    return () => {
      this.followers.delete(id);
      this.send({ type: "unfollow", id });
    };
  }

  private async connect(): Promise<void> {
    clearTimeout(this.retry);
    if (this.socket || this.isAsking || !this.isWanted) return;

    this.isAsking = true;
    const answer = await body(api.POST("/socket-ticket", { signal: AbortSignal.timeout(PING_MS) })).catch(
      () => null,
    );
    this.isAsking = false;
    if (!answer || !this.isWanted) return this.drop();

    this.socket = new WebSocket(socketAddress("/socket", answer.ticket));
    this.socket.onmessage = (message) => this.take(JSON.parse(message.data));
    this.socket.onclose = () => this.drop();
  }

  /** After a laptop's sleep, a socket can look open for minutes although nobody is at its other end. */
  private probe(): void {
    if (!this.socket) return void this.connect();
    if (this.awaitsPong) return this.drop();
    this.awaitsPong = true;
    this.send({ type: "ping" });
  }

  private drop(): void {
    if (this.socket) {
      this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
    }
    this.socket = undefined;
    this.awaitsPong = false;
    this.state.set(this.isWanted ? "lost" : "starting");

    clearTimeout(this.retry);
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS);
    this.retry = setTimeout(() => void this.connect(), pause * (0.75 + Math.random() / 2));
  }

  private take(frame: Schemas["ServerFrame"]): void {
    this.awaitsPong = false;
    switch (frame.type) {
      case "ready":
        this.failures = 0;
        this.state.set("open");
        for (const id of this.followers.keys()) this.ask(id);
        break;
      case "events":
        this.followers.get(frame.id)?.take(frame.events);
        break;
      case "sessions":
        for (const listener of this.onSessions) listener(frame);
        break;
      case "error":
        this.followers.get(frame.id ?? 0)?.lose();
    }
  }

  private ask(id: number): void {
    const follower = this.followers.get(id);
    if (follower) this.send({ type: "follow", id, session_id: follower.sessionId, after: follower.cursor() });
  }

  private send(frame: Schemas["ClientFrame"]): void {
    if (this.state.get() === "open") this.socket?.send(JSON.stringify(frame));
  }
}

export const socket = new Socket();
