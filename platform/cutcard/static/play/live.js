// The live socket, and our copy of each table that it follows. See docs/socket.md.

import { session } from "./api.js";

const QUIET_MS = 10_000;
const ANSWER_MS = 5000;
const LONGEST_WAIT_MS = 5000;

export class Live {
  #tables = new Map();
  #topic = { lobby: true };
  #socket;
  #failures = 0;
  #watchdog;
  #retry;
  #offsetMs = 0;
  #bestOffsetMs;
  connected = false;

  constructor(listener) {
    this.listener = listener;
    this.#connect();
  }

  /** Follow one table or, with no code, all of them. */
  follow(code) {
    this.#send({ op: "unsubscribe", ...this.#topic });
    this.#topic = code ? { table: code } : { lobby: true };
    this.#subscribe();
  }

  /** Return the milliseconds until a time, by the server's clock. This device's clock may be wrong. */
  msUntil(time) {
    return Date.parse(time) - (performance.now() + this.#offsetMs);
  }

  close() {
    clearTimeout(this.#retry);
    this.#hangUp();
  }

  #connect() {
    this.#socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/v1/live`);
    this.#socket.onopen = () => this.#socket.send(JSON.stringify({ op: "auth", token: session.token }));
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#reconnect();
    this.#unlessHeardWithin(ANSWER_MS, () => this.#reconnect());
  }

  #hangUp() {
    clearTimeout(this.#watchdog);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.connected = false;
  }

  #reconnect() {
    this.#hangUp();
    this.listener.onConnection(false);
    // With jitter, so that clients do not all reconnect to a restarted server at once.
    const waitMs = Math.min(500 * 2 ** this.#failures++, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => this.#connect(), waitMs);
  }

  #unlessHeardWithin(ms, action) {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(action, ms);
  }

  /** Ping, and reconnect if there is no reply. A lost connection can look idle for minutes. */
  #probe() {
    this.#send({ op: "ping" });
    this.#unlessHeardWithin(ANSWER_MS, () => this.#reconnect());
  }

  #send(message) {
    if (this.connected) this.#socket.send(JSON.stringify(message));
  }

  #subscribe() {
    this.#tables.clear();
    this.#send({ op: "subscribe", ...this.#topic });
  }

  #receive(message) {
    this.#unlessHeardWithin(QUIET_MS, () => this.#probe());
    if (message.type === "ready") {
      [this.connected, this.#failures, this.#bestOffsetMs] = [true, 0, -Infinity];
      this.#subscribe();
      this.listener.onConnection(true);
    } else if (["UNAUTHENTICATED", "TOKEN_ENDED"].includes(message.code)) {
      this.#hangUp();
      session.onEnded();
    } else if ("version" in message) {
      this.#apply(message);
    } else {
      this.listener.onMessage(message);
    }
  }

  #apply(message) {
    const { type, table: code, version, data } = message;
    const known = this.#tables.get(code);
    if (this.#topic.table && this.#topic.table !== code) return;
    if (type !== "table.state" && version !== known?.version + 1) {
      // A message was missed. Apply no more changes to this table until a fresh state arrives.
      if (this.#tables.delete(code)) this.#send({ op: "subscribe", table: code });
      return;
    }
    // Delay only makes the server's clock look earlier, so the largest offset is the most accurate.
    this.#bestOffsetMs = Math.max(this.#bestOffsetMs, Date.parse(data.server_time) - performance.now());
    this.#offsetMs = this.#bestOffsetMs;
    this.#tables.set(code, { ...known, ...data });
    this.listener.onTable(this.#tables.get(code), type);
  }
}
