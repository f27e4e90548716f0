// The rounds that the player has bet on, with any correction, and the way to contest one.

import { call } from "./api.js";
import { cardElement } from "./cards.js";
import { fill, h, sheet, when } from "./dom.js";
import { nameOf } from "./felt.js";
import { GAMES } from "./games.js";
import { load } from "./loading.js";
import { outcome } from "./phase.js";
import { explain } from "./refusals.js";
import { money, signed } from "./wallet.js";
import { _, pgettext } from "./words.js";

const ROUNDS_A_PAGE = 20;
/** Each value of the route's `only`, with its name and what an empty list says. */
const FILTERS = {
  "": [pgettext("history filter", "All"), _("You have placed no bets yet.")],
  open: [pgettext("history filter", "In play"), _("None of your bets is in play or held.")],
  corrected: [pgettext("history filter", "Corrected"), _("None of your bets has been corrected.")],
  contested: [pgettext("history filter", "Contested"), _("You have contested no round.")],
};
const REFUNDS = {
  late: _("refunded: placed too late"),
  cancelled: _("refunded: round cancelled"),
  incomplete: _("refunded: result incomplete"),
};
const DECISIONS = { kept: _("The round's outcome stands."), changed: _("The round's outcome was changed.") };

export const titleOf = (table, number) => _("%(table)s, round %(number)s", { table, number });

export function showHistory(first = "") {
  const list = h("div.entries");
  const buttons = Object.entries(FILTERS).map(([value, [name]]) =>
    h("button.quiet", { value, onclick: () => choose(value) }, name),
  );

  function choose(only) {
    for (const button of buttons) button.ariaPressed = String(button.value === only);
    fill(list, pageOf(only, ""));
  }

  fill(sheet(pgettext("of a player", "History")), h("div.filters", {}, buttons), list);
  choose(first);
}

/** Create one page of rounds. It ends in a button, which the next page replaces. */
function pageOf(only, cursor) {
  const element = h("div.entries", { tabIndex: -1 });
  load(element, `me/rounds?limit=${ROUNDS_A_PAGE}&only=${only}&cursor=${cursor}`, ({ results, next }) => {
    if (!results.length && !cursor) return h("p.hint", {}, FILTERS[only][1]);
    return [results.map(entry), next && h("button.quiet", { onclick }, _("Older rounds"))];

    function onclick({ target }) {
      // Behind a proxy, `next` may name another origin than the page's.
      const older = pageOf(only, new URL(next).searchParams.get("cursor"));
      target.replaceWith(older);
      older.focus({ preventScroll: true });
    }
  });
  return element;
}

const line = (selector, left, right) => h(selector, {}, h("span", {}, left), h("span", {}, right));

function entry({ round, game, table_name: table, bets, corrections, contest, totals }) {
  const hands = GAMES[game]?.hands.map(({ name, positions }) => {
    const cards = positions.filter((pos) => round.cards[pos]).map((pos) => cardElement(round.cards[pos]));
    return cards.length > 0 && h("span", { role: "group", ariaLabel: name }, h("small", {}, name), cards);
  });
  const status = round.status !== "betting" && game in GAMES && outcome(game, round);
  return h(
    "article.entry",
    {},
    line(
      "h3",
      titleOf(table, round.number),
      totals.in_play
        ? _("%(amount)s in play", { amount: money(totals.in_play) })
        : h(totals.net > 0 ? "b.gain" : "b", {}, signed(totals.net)),
    ),
    h("p.hint", {}, [when(bets[0].placed_at), status].filter(Boolean).join(" · ")),
    h("p.small-cards", {}, hands),
    bets.map((bet) =>
      line("p.line", _("%(amount)s on %(spot)s", { amount: money(bet.stake), spot: nameOf(bet) }), fate(bet)),
    ),
    corrections.map(({ amount, goodwill, at }) => [
      line("p.line.flag", _("Correction, %(time)s", { time: when(at) }), signed(amount)),
      goodwill !== 0 && line("p.line.flag", goodwillName(goodwill), signed(goodwill)),
    ]),
    round.disputed && h("p.flag", {}, _("This round is under review, so its result may change.")),
    contest ? contestNote(contest) : round.status !== "betting" && contestForm(round),
  );
}

const goodwillName = (amount) =>
  amount > 0 ? _("Goodwill from the house") : _("Already paid to you as goodwill");

function fate({ status, held, returned, refund_reason: reason }) {
  const amount = signed(returned - held);
  return {
    open: pgettext("a bet", "in play"),
    won: _("won %(amount)s", { amount }),
    lost: _("lost %(amount)s", { amount }),
    push: _("stake returned"),
    refunded: REFUNDS[reason],
  }[status];
}

function contestNote({ message, status, decision, comment }) {
  const lines = [
    _("You wrote: %(message)s", { message }),
    status === "open" ? _("Waiting for an answer.") : DECISIONS[decision],
    comment && _("Answer: %(answer)s", { answer: comment }),
  ];
  return h(
    "div.contest",
    {},
    lines.filter(Boolean).map((text) => h("p", {}, text)),
  );
}

function contestForm(round) {
  const message = h("textarea", { required: true, maxLength: 2000, ariaLabel: _("What went wrong?") });
  const problem = h("p.flag", { role: "alert" });
  const send = h("button.quiet", {}, pgettext("a contest", "Send"));
  const form = h("form", { onsubmit }, message, problem, send);
  const element = h("details", {}, h("summary", {}, _("Contest this round")), form);

  async function onsubmit(event) {
    event.preventDefault();
    if (!message.value.trim()) return fill(problem, _("Say what went wrong."));
    send.disabled = true;
    try {
      await call("POST", `rounds/${round.id}/disputes`, { message: message.value }, { tries: 3 });
      // Another tab may have contested it first, and have had its answer.
      const note = h("div");
      element.replaceWith(note);
      load(note, `me/rounds?round=${round.id}`, ({ results }) => contestNote(results[0].contest));
    } catch (refusal) {
      fill(problem, explain(refusal));
    }
    send.disabled = false;
  }

  return element;
}
