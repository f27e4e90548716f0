// What a table is doing now, for the lobby and the felt alike.

import { GAMES } from "./games.js";
import { whyBarred } from "./session.js";
import { _, pgettext } from "./words.js";

const AWAY = {
  paused: pgettext("phase", "Table paused"),
  maintenance: _("Under maintenance"),
  closed: _("Table closed"),
};

/** Return a table's status text and betting time. `msLeft` is above 0 exactly while a bet can be placed. */
export function phase({ game, status, round, spots }, live) {
  if (status !== "open") return { msLeft: 0, words: AWAY[status] };
  const msLeft = round?.status === "betting" && live.connected ? live.msUntil(round.closes_at) : 0;
  if (msLeft > 0 && whyBarred()) return { msLeft: 0, words: _("You cannot bet now") };
  if (msLeft > 0 && !spots.length) return { msLeft: 0, words: _("Outside your limits") };
  if (msLeft > 0) return { msLeft, words: _("Place your bets") };
  return { msLeft: 0, words: round ? outcome(game, round) : _("Waiting for a round") };
}

export function outcome(game, round) {
  if (round.result) return GAMES[game].verdict(round.result);
  if (round.status === "held") return _("Result under review");
  if (round.status === "cancelled") return _("Round cancelled");
  return Object.keys(round.cards).length ? pgettext("phase", "Dealing") : _("No more bets");
}
