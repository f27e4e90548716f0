// The session as the server has it: its length and net result, a break in force, and when a reality check is due.

import { call } from "./api.js";
import { byId, setText, when } from "./dom.js";
import { me, refreshBalance, signed } from "./wallet.js";
import { _ } from "./words.js";

/** The latest answer of `GET me/session`. */
export const standing = {};
/** It has a `change` event for each answer. */
export const answers = new EventTarget();

let [asked, shown, offsetMs] = [0, 0, 0];

/** Make a call that answers with the session, and show that unless a later call's is shown already. */
export async function askSession(method, route, body, options) {
  const number = ++asked;
  const answer = await call(method, route, body, options);
  if (number < shown) return;
  [shown, offsetMs] = [number, Date.parse(answer.server_time) - performance.now()];
  Object.assign(standing, answer);
  if (!me.currency) return;
  if (answer.balance !== me.balance) refreshBalance(); // another tab has bet, or the operator has moved money
  showSession();
  answers.dispatchEvent(new Event("change"));
}

/** Read the session again. A read that fails is not repeated, as the next one is never far off. */
export const refreshSession = () => askSession("GET", "me/session", undefined, { tries: 1 }).catch(() => {});

const msSince = (time) => performance.now() + offsetMs - Date.parse(time);

export const isCheckDue = () => msSince(standing.reality_check.due_at) >= 0;

export const secondsPlayed = () => Math.max(Math.floor(msSince(standing.started_at) / 1000), 0);

/** Return why the player cannot bet, or "" if they can. */
export function whyBarred() {
  const { blocked, excluded_until: until } = standing;
  if (blocked) return _("Your account is blocked. Ask the site where you have it.");
  return msSince(until) < 0 ? _("You are on a break, and cannot bet until %(time)s.", { time: when(until) }) : "";
}

export function showSession() {
  const seconds = secondsPlayed();
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const parts = rest.map((part) => String(part).padStart(2, "0"));
  setText(byId("length"), (hours ? [hours, ...parts] : parts).join(":"));
  setText(byId("net"), signed(standing.net));
  setText(byId("barred"), whyBarred());
  byId("barred").hidden = !byId("barred").textContent;
}
