// Cards on the felt. Each keeps its element, so that its deal and its turn are animated only once.

import { fill, h, setText } from "./dom.js";
import { _, pgettext } from "./words.js";

// U+FE0E keeps a phone from drawing a suit as an emoji.
const SUITS = {
  S: ["♠", "spades", (rank) => _("%(rank)s of spades", { rank })],
  H: ["♥", "hearts", (rank) => _("%(rank)s of hearts", { rank })],
  D: ["♦", "diamonds", (rank) => _("%(rank)s of diamonds", { rank })],
  C: ["♣", "clubs", (rank) => _("%(rank)s of clubs", { rank })],
};
const COURT = {
  A: pgettext("card", "ace"),
  J: pgettext("card", "jack"),
  Q: pgettext("card", "queen"),
  K: pgettext("card", "king"),
};

/** Create the element for a card such as "10S", or for a face-down card if `card` is null. */
export function cardElement(card) {
  return turn(h("span.card", { role: "img" }, h("span.face"), h("span.back")), card);
}

function turn(element, card) {
  element.classList.toggle("down", !card);
  if (!card) return Object.assign(element, { ariaLabel: _("face-down card") });
  const rank = card.slice(0, -1);
  const [symbol, suit, name] = SUITS[card.at(-1)];
  const pip = `${symbol}\ufe0e`;
  element.ariaLabel = name(COURT[rank] ?? rank);
  element.dataset.suit = suit;
  fill(element.firstChild, h("b", {}, rank), h("small", {}, pip), h("i", {}, pip));
  return element;
}

export function handView(hand) {
  const slots = hand.positions.map((pos) => ({ pos, element: h("span.slot"), shown: undefined }));
  const score = h("span.score");
  const element = h(
    `div.hand.${hand.tone ?? "plain"}`,
    { role: "group", ariaLabel: hand.name },
    h("p.hand-name", {}, hand.name, score),
    h(
      "div.slots",
      {},
      slots.map((slot) => slot.element),
    ),
  );

  function show(round) {
    for (const slot of slots) {
      const card = round?.cards[slot.pos];
      if (card === slot.shown) continue;
      if (card === undefined) fill(slot.element);
      else if (slot.shown === undefined) fill(slot.element, cardElement(card));
      else turn(slot.element.firstChild, card);
      slot.shown = card;
    }
    setText(score, String((round && hand.score(round)) ?? ""));
    element.classList.toggle("winner", Boolean(round?.result && hand.won(round.result)));
  }

  return { element, show };
}
