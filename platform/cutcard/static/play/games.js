// All that the page knows about each game. Spots, odds and limits come from the table.
//
//   hands     where cards lie, with each hand's score and whether it won
//   felt      rows of groups of spots; of several rows, the first is the main one
//   sides     a road's winners, as [name, tone]
//   tone      a spot's colour
//   caption   a spot's name on the felt, where its label is too long
//   winners   the main spots to light up for a result
//   verdict   the result as text
//   howTo     how a round is won, in paragraphs, for a table's options

import { _, pgettext } from "./words.js";

const [PLAYER, BANKER, TIE] = [
  pgettext("game", "Player"),
  pgettext("game", "Banker"),
  pgettext("game", "Tie"),
];
const [DRAGON, TIGER] = [pgettext("game", "Dragon"), pgettext("game", "Tiger")];
const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
const height = (card) => RANKS.indexOf(card.slice(0, -1)) + 1;

function baccaratHand(side, name, tone) {
  const positions = [1, 2, 3].map((n) => side + n);
  const points = (card) => (height(card) < 10 ? height(card) : 0);
  const total = (cards) => (cards.length ? cards.reduce((n, card) => n + points(card), 0) % 10 : null);
  return {
    name,
    tone,
    positions,
    score: ({ cards, result }) =>
      result?.[{ P: "player", B: "banker" }[side]] ??
      total(positions.map((pos) => cards[pos]).filter(Boolean)),
    won: (result) => result.winner === side,
  };
}

const baccarat = {
  name: pgettext("game", "Baccarat"),
  hands: [baccaratHand("P", PLAYER, "blue"), baccaratHand("B", BANKER, "red")],
  felt: [
    [["player", "tie", "banker"]],
    [
      ["player_pair", "player_bonus", "small", "big", "either_pair"],
      ["perfect_pair", "lucky_six", "banker_no_commission", "banker_bonus", "banker_pair"],
    ],
  ],
  sides: { P: [PLAYER, "blue"], B: [BANKER, "red"], T: [TIE, "green"] },
  tone: (spot) => ({ player: "blue", banker: "red", tie: "green" })[spot.split("_")[0]],
  winners: ({ winner }) => [{ P: "player", B: "banker", T: "tie" }[winner]],
  verdict: ({ winner, ...totals }) =>
    ({
      P: _("Player wins %(player)s–%(banker)s", totals),
      B: _("Banker wins %(banker)s–%(player)s", totals),
      T: _("Tie on %(player)s", totals),
    })[winner],
  howTo: () => [
    _(
      "Player and Banker each get two or three cards, by fixed drawing rules. An ace counts 1, and 10, J, Q and K count 0. A hand's total is the last digit of its sum, and the higher total wins.",
    ),
    _("A natural is 8 or 9 on the first two cards. If either side has one, neither draws."),
    _(
      "Otherwise Player draws on 0 to 5. If Player stands, Banker draws on 0 to 5. If Player draws, Banker draws on 0 to 2; on 3 unless Player drew an 8; on 4 if Player drew 2 to 7; on 5 if Player drew 4 to 7; and on 6 if Player drew 6 or 7.",
    ),
  ],
};

const oneCardHand = (side, name, tone) => ({
  name,
  tone,
  positions: [side],
  score: ({ cards }) => cards[side] && height(cards[side]),
  won: (result) => result.winner === side,
});

const dragontiger = {
  name: pgettext("game", "Dragon tiger"),
  hands: [oneCardHand("D", DRAGON, "red"), oneCardHand("T", TIGER, "blue")],
  felt: [
    [["dragon", "tie", "suited_tie", "tiger"]],
    ["dragon", "tiger"].map((side) => ["big", "small", "odd", "even"].map((bet) => `${side}_${bet}`)),
  ],
  sides: { D: [DRAGON, "red"], T: [TIGER, "blue"], TIE: [TIE, "green"] },
  tone: (spot) => ({ dragon: "red", tiger: "blue" })[spot.split("_")[0]] ?? "green",
  winners: ({ winner }) => [{ D: "dragon", T: "tiger", TIE: "tie" }[winner]],
  verdict: ({ winner }) =>
    ({ D: pgettext("game", "Dragon wins"), T: pgettext("game", "Tiger wins"), TIE })[winner],
  howTo: () => [
    _(
      "Dragon and Tiger get one card each, and the higher rank wins. An ace is lowest and a king highest. Suits do not break a tie.",
    ),
  ],
};

const SEATS = [1, 2, 3];
export const NIUNIU_HANDS = {
  B: BANKER,
  P1: pgettext("game", "Seat 1"),
  P2: pgettext("game", "Seat 2"),
  P3: pgettext("game", "Seat 3"),
};
const BULLS = {
  0: pgettext("game", "No bull"),
  10: pgettext("game", "Niuniu"),
  11: pgettext("game", "Five faces"),
  12: pgettext("game", "Four of a kind"),
  13: pgettext("game", "Five small"),
};
export const bull = (code) => BULLS[code] ?? pgettext("game", "Bull %(code)s", { code });

const niuniuHand = (hand, tone) => ({
  name: NIUNIU_HANDS[hand],
  tone,
  positions: [1, 2, 3, 4, 5].map((n) => `${hand}-${n}`),
  score: ({ result }) => (result?.hands?.[hand] == null ? null : bull(result.hands[hand])),
  won: ({ winners }) => (hand === "B" ? !Object.values(winners).includes("P") : winners[hand] === "P"),
});

const niuniu = {
  name: pgettext("game", "Niuniu"),
  hands: [
    { name: pgettext("game", "First card"), positions: ["F"], score: () => null, won: () => false },
    niuniuHand("B", "red"),
    ...SEATS.map((n) => niuniuHand(`P${n}`, "blue")),
  ],
  felt: [SEATS.map((n) => [`p${n}_equal`, `p${n}_double`, `b${n}_equal`, `b${n}_double`])],
  tone: (spot) => (spot.startsWith("p") ? "blue" : "red"),
  caption: (spot) =>
    spot.startsWith("b") &&
    (spot.endsWith("equal") ? pgettext("game", "Banker, equal") : pgettext("game", "Banker, double")),
  winners: ({ winners }) =>
    SEATS.flatMap((n) => ["equal", "double"].map((bet) => `${winners[`P${n}`].toLowerCase()}${n}_${bet}`)),
  verdict({ winners }) {
    return {
      BBB: _("Banker wins all"),
      PBB: _("Seat 1 wins"),
      BPB: _("Seat 2 wins"),
      BBP: _("Seat 3 wins"),
      PPB: _("Seats 1 and 2 win"),
      PBP: _("Seats 1 and 3 win"),
      BPP: _("Seats 2 and 3 win"),
      PPP: _("All seats win"),
    }[winners.P1 + winners.P2 + winners.P3];
  },
  howTo: ({ special_hands: hasSpecialHands }) => [
    _(
      "Each of three seats plays the banker, with five cards a hand. An ace counts 1, and J, Q and K count 10. If three cards add up to a multiple of ten, the last digit of the other two's sum is the hand's bull, and 0 is niuniu. Otherwise it has no bull.",
    ),
    _(
      "Niuniu beats bull 9, and so on down to no bull. Between equal hands the highest card wins, with the king high and the ace low, and then its suit: spades, hearts, clubs, diamonds. There are no ties.",
    ),
    hasSpecialHands &&
      _(
        "Three special hands beat niuniu. From the lowest, they are five faces (only J, Q and K), four of a kind (the higher four wins), and five small (all below 5, adding up to 10 or less).",
      ),
  ],
};

export const GAMES = { baccarat, dragontiger, niuniu };
