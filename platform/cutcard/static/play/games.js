// All that the page knows about each game. Spots, odds and limits come from the table.
//
//   hands     where cards lie, with each hand's score and whether it won
//   felt      rows of groups of spots; of several rows, the first is the main one
//   sides     a road's winners, as [name, tone]
//   tone      a spot's colour
//   caption   a spot's name on the felt, where its label is too long
//   winners   the main spots to light up for a result
//   verdict   the result as text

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
      result?.[name.toLowerCase()] ?? total(positions.map((pos) => cards[pos]).filter(Boolean)),
    won: (result) => result.winner === side,
  };
}

const baccarat = {
  name: "Baccarat",
  hands: [baccaratHand("P", "Player", "blue"), baccaratHand("B", "Banker", "red")],
  felt: [
    [["player", "tie", "banker"]],
    [
      ["player_pair", "player_bonus", "small", "big", "either_pair"],
      ["perfect_pair", "lucky_six", "banker_no_commission", "banker_bonus", "banker_pair"],
    ],
  ],
  sides: { P: ["Player", "blue"], B: ["Banker", "red"], T: ["Tie", "green"] },
  tone: (spot) => ({ player: "blue", banker: "red", tie: "green" })[spot.split("_")[0]],
  winners: ({ winner }) => [{ P: "player", B: "banker", T: "tie" }[winner]],
  verdict: ({ winner, player, banker }) =>
    ({ P: `Player wins ${player}–${banker}`, B: `Banker wins ${banker}–${player}`, T: `Tie on ${player}` })[
      winner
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
  name: "Dragon tiger",
  hands: [oneCardHand("D", "Dragon", "red"), oneCardHand("T", "Tiger", "blue")],
  felt: [
    [["dragon", "tie", "suited_tie", "tiger"]],
    ["dragon", "tiger"].map((side) => ["big", "small", "odd", "even"].map((bet) => `${side}_${bet}`)),
  ],
  sides: { D: ["Dragon", "red"], T: ["Tiger", "blue"], TIE: ["Tie", "green"] },
  tone: (spot) => ({ dragon: "red", tiger: "blue" })[spot.split("_")[0]] ?? "green",
  winners: ({ winner }) => [{ D: "dragon", T: "tiger", TIE: "tie" }[winner]],
  verdict: ({ winner }) => ({ D: "Dragon wins", T: "Tiger wins", TIE: "Tie" })[winner],
};

const SEATS = [1, 2, 3];
const BULLS = { 0: "No bull", 10: "Niuniu", 11: "Five faces", 12: "Four of a kind", 13: "Five small" };
export const bull = (code) => BULLS[code] ?? `Bull ${code}`;

const niuniuHand = (hand, name, tone) => ({
  name,
  tone,
  positions: [1, 2, 3, 4, 5].map((n) => `${hand}-${n}`),
  score: ({ result }) => (result?.hands?.[hand] == null ? null : bull(result.hands[hand])),
  won: ({ winners }) => (hand === "B" ? !Object.values(winners).includes("P") : winners[hand] === "P"),
});

const niuniu = {
  name: "Niuniu",
  hands: [
    { name: "First card", positions: ["F"], score: () => null, won: () => false },
    niuniuHand("B", "Banker", "red"),
    ...SEATS.map((n) => niuniuHand(`P${n}`, `Seat ${n}`, "blue")),
  ],
  felt: [SEATS.map((n) => [`p${n}_equal`, `p${n}_double`, `b${n}_equal`, `b${n}_double`])],
  tone: (spot) => (spot.startsWith("p") ? "blue" : "red"),
  caption: (label) => label.replace(/ against seat \d/, ""),
  winners: ({ winners }) =>
    SEATS.flatMap((n) => ["equal", "double"].map((bet) => `${winners[`P${n}`].toLowerCase()}${n}_${bet}`)),
  verdict({ winners }) {
    const seats = SEATS.filter((n) => winners[`P${n}`] === "P");
    return ["Banker wins all", `Seat ${seats} wins`, `Seats ${seats.join(" and ")} win`, "All seats win"][
      seats.length
    ];
  },
};

export const GAMES = { baccarat, dragontiger, niuniu };
