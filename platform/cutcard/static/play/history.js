// The player's recent rounds, with any correction, and the way to contest one.

import { call, get } from "./api.js";
import { cardElement } from "./cards.js";
import { fill, h, sheet, when } from "./dom.js";
import { GAMES } from "./games.js";
import { outcome } from "./phase.js";
import { money, signed, sum } from "./wallet.js";

const ROUNDS = 20;
const ADJUSTMENTS = { correction: "Correction", goodwill: "Goodwill" };
const REFUNDS = { late: "placed too late", cancelled: "round cancelled", incomplete: "result incomplete" };

export async function showHistory() {
  const body = sheet("History");
  const routes = ["bets?limit=200", "me/transactions?limit=1000", "me/disputes", "tables"];
  const [bets, movements, contests, tables] = (await Promise.all(routes.map(get))).map(
    (page) => page.results,
  );
  const ids = [...new Set(bets.map((bet) => bet.round))].slice(0, ROUNDS);
  const rounds = await Promise.all(ids.map((id) => get(`rounds/${id}`)));

  const entries = rounds.map((round) => {
    const ofIt = (rows) => rows.filter((row) => row.round === round.id);
    const table = tables.find(({ code }) => code === ofIt(movements)[0]?.table);
    return entry(round, table, ofIt(bets).reverse(), ofIt(movements).reverse(), ofIt(contests)[0]);
  });
  fill(body, entries.length ? entries : h("p.hint", {}, "You have placed no bets yet."));
}

/** Name a round's game by where its cards lie. No two games share a position. */
function gameOf({ cards }) {
  const isDealt = ({ positions }) => positions.some((pos) => pos in cards);
  return Object.keys(GAMES).find((name) => GAMES[name].hands.some(isDealt));
}

/** Create one round's entry. `table` is undefined if the table is no longer in the lobby. */
function entry(round, table, bets, movements, contest) {
  const label = (name) => table?.spots.find(({ spot }) => spot === name)?.label ?? name.replaceAll("_", " ");
  const isOpen = bets.some((bet) => bet.status === "open");
  const net = sum(bets, "returned") - sum(bets, "held");
  const game = table?.game ?? gameOf(round);
  const hands = GAMES[game]?.hands.map(({ name, positions }) => {
    const cards = positions.filter((pos) => round.cards[pos]).map((pos) => cardElement(round.cards[pos]));
    return cards.length > 0 && h("span", { role: "group", ariaLabel: name }, h("small", {}, name), cards);
  });
  const line = (selector, left, right) => h(selector, {}, h("span", {}, left), h("span", {}, right));
  const fate = (bet) =>
    bet.status === "open"
      ? "in play"
      : bet.status === "refunded"
        ? `refunded: ${REFUNDS[bet.refund_reason]}`
        : `${bet.status} ${signed(bet.returned - bet.held)}`;

  return h(
    "article.entry",
    {},
    line(
      "h3",
      `${table?.name ?? "Closed table"}, round ${round.number}`,
      isOpen ? "In play" : h(net > 0 ? "b.gain" : "b", {}, signed(net)),
    ),
    h(
      "p.hint",
      {},
      [when(bets[0].placed_at), game && !isOpen && outcome(game, round)].filter(Boolean).join(" · "),
    ),
    h("p.small-cards", {}, hands),
    bets.map((bet) => line("p.line", `${money(bet.stake)} on ${label(bet.spot)}`, fate(bet))),
    movements
      .filter(({ cause }) => cause in ADJUSTMENTS)
      .map((row) =>
        line("p.line.flag", `${ADJUSTMENTS[row.cause]}, ${when(row.created_at)}`, signed(row.amount)),
      ),
    round.disputed && h("p.flag", {}, "This round is under review, so its result may change."),
    contest ? contestNote(contest) : round.status !== "betting" && contestForm(round),
  );
}

function contestNote({ message, status, answer }) {
  const reply = status === "open" ? "Waiting for an answer." : `Answer: ${answer ?? "none was given."}`;
  return h("div.contest", {}, h("p", {}, `You wrote: ${message}`), h("p", {}, reply));
}

function contestForm(round) {
  const message = h("textarea", { required: true, maxLength: 2000, ariaLabel: "What went wrong?" });
  const problem = h("p.flag", { role: "alert" });
  const form = h("form", { onsubmit }, message, problem, h("button.quiet", {}, "Send"));
  const element = h("details", {}, h("summary", {}, "Contest this round"), form);

  async function onsubmit(event) {
    event.preventDefault();
    try {
      element.replaceWith(
        contestNote(await call("POST", `rounds/${round.id}/disputes`, { message: message.value })),
      );
    } catch (refusal) {
      fill(problem, refusal.message);
    }
  }

  return element;
}
