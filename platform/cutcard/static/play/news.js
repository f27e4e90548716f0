// Tells the player about their money in rounds that are not on the felt, and about every correction.

import { call, get } from "./api.js";
import { byId, h, toast } from "./dom.js";
import { showHistory, titleOf } from "./history.js";
import { money, sum } from "./wallet.js";
import { _, pgettext } from "./words.js";

const announced = new Set();
const undismissed = [];
const lines = h("div");
const card = h(
  "div.news",
  { role: "alert" },
  lines,
  h(
    "p.choices",
    {},
    h("button.quiet", { onclick: openHistory }, _("See History")),
    h("button.primary", { onclick: dismiss }, pgettext("dismiss", "OK")),
  ),
);

/** Only now do the corrections count as seen: a page can close, or be covered, before it is read. */
async function dismiss() {
  lines.replaceChildren();
  card.remove();
  await call("POST", "me/corrections/seen", { ids: undismissed.splice(0) }, { tries: 3 }).catch(() => {});
  announceCorrections();
}

function openHistory() {
  dismiss();
  showHistory("corrected");
}

/** Show the corrections that the player has not dismissed, on this page or another. */
export async function announceCorrections() {
  const page = await get("me/corrections/unseen").catch(() => null);
  const fresh = page?.results.filter(({ id }) => !announced.has(id)).reverse();
  if (!fresh?.length) return;
  for (const correction of fresh) {
    announced.add(correction.id);
    undismissed.push(correction.id);
    lines.append(h("p", {}, inWords(correction)));
  }
  byId("toasts").append(card);
}

function inWords({ table_name: table, round_number: number, amount, goodwill }) {
  const change = amount + goodwill;
  const values = { round: titleOf(table, number), amount: money(Math.abs(change)) };
  if (change > 0) return _("%(round)s was corrected. You were paid %(amount)s more.", values);
  if (change < 0) return _("%(round)s was corrected. %(amount)s was taken back.", values);
  if (goodwill <= 0) return _("%(round)s was corrected. Your balance did not change.", values);
  return _("%(round)s was corrected. You keep the %(amount)s that you were overpaid, as goodwill.", {
    ...values,
    amount: money(goodwill),
  });
}

/** Say how a round ended that is not on the felt. If it was corrected, `announceCorrections` does. */
export async function announceResult(roundId) {
  const [played] = (await get(`me/rounds?round=${roundId}`).catch(() => null))?.results ?? [];
  if (!played || played.corrections.length) return;
  const [result] = payoutOf(played.bets, played.totals.net);
  toast(_("%(round)s: %(news)s", { round: titleOf(played.table_name, played.round.number), news: result }));
}

/** Return the words and the tone for a player's bets on one round. `net` includes goodwill. */
export function payoutOf(bets, net) {
  if (!bets.length) return ["", ""];
  if (bets.some((bet) => bet.status === "open")) {
    return [_("Your bet: %(amount)s", { amount: money(sum(bets, "stake")) }), "open"];
  }
  if (net > 0) return [_("You win %(amount)s", { amount: money(net) }), "won"];
  if (net < 0) return [_("You lose %(amount)s", { amount: money(-net) }), "lost"];
  const isRefunded = bets.every((bet) => bet.status === "refunded");
  return [isRefunded ? _("Your bet is refunded") : _("Your stake is returned"), "even"];
}
