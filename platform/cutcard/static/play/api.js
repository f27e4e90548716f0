// The REST API. See docs/api.md.

import { tellOtherTabs } from "./tabs.js";

const TIMEOUT_MS = 8000;
const LONGEST_WAIT_MS = 4000;

export const session = { token: null, onEnded() {}, onBarred() {} };

export class Refusal extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/**
 * Call the API, and retry until the server accepts or refuses. Each try carries the same
 * Idempotency-Key, so a bet whose response was lost is not placed twice. After `tries` of them with
 * no answer, the refusal is `NO_ANSWER`, and the call may or may not have taken effect.
 */
export async function call(method, route, body, { tries = Infinity } = {}) {
  const headers = {
    Authorization: `Bearer ${session.token}`,
    "Content-Type": "application/json",
    "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
  };
  for (let waitMs = 250; ; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
    const answer = await attempt(route, { method, headers, body: JSON.stringify(body) });
    if (answer.ok && method !== "GET") tellOtherTabs();
    if (answer.ok) return answer.json;
    if (answer.json) {
      if (answer.json.code === "UNAUTHENTICATED") session.onEnded();
      if (["REALITY_CHECK_DUE", "PLAYER_EXCLUDED"].includes(answer.json.code)) session.onBarred();
      throw new Refusal(answer.json);
    }
    if (--tries === 0) throw new Refusal({ code: "NO_ANSWER" });
    // The spread keeps a crowd that was turned away together from coming back together.
    const pauseMs = Math.max(waitMs, answer.retryAfterMs) * (1 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/** Send one request and return the response. One with no `json` should be retried. */
async function attempt(route, request) {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(new URL(route, `${location.origin}/api/v1/`), { ...request, signal });
    const json = await response.json();
    const isTemporary = response.status >= 500 || [408, 429].includes(response.status);
    // This 503 says for certain that there is no bet. Whether to try again is the player's choice.
    if (!isTemporary || json.code === "WALLET_UNAVAILABLE") return { ok: response.ok, json };
    return { retryAfterMs: 1000 * Number(response.headers.get("Retry-After")) || 0 };
  } catch {
    return { retryAfterMs: 0 };
  }
}

export const get = (route) => call("GET", route);

/** Return a function that reads a route and returns the response. It shows only the latest read's. */
export function reader(show) {
  let reads = 0;
  return async (route) => {
    const read = ++reads;
    const answer = await get(route).catch(() => null);
    if (answer && read === reads) show(answer);
    return answer;
  };
}
