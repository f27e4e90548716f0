// The scoreboards. The server has laid out every cell, so this only draws them.

import { reader } from "./api.js";
import { fill, h } from "./dom.js";
import { bull, GAMES } from "./games.js";

const DERIVED = { big_eye_boy: "Big eye boy", small_road: "Small road", cockroach_pig: "Cockroach pig" };
const REDRAWN_BY = ["table.state", "shoe.start", "round.result", "round.correct", "round.cancel"];

/** Create a table's scoreboards. With `brief`, show only what fits a tile of the lobby. */
export function roadsView({ code, game }, { brief = false } = {}) {
  const { sides } = GAMES[game];
  const element = h("div.roads", { role: "group", ariaLabel: "Roads" });
  const read = reader((roads) => fill(element, sides ? twoSided(roads, sides, brief) : seats(roads)));
  return { element, hear: (type) => REDRAWN_BY.includes(type) && read(`tables/${code}/roads`) };
}

function road(kind, label, cells, mark) {
  const marks = cells.map((cell) => {
    const element = mark(cell);
    element.style.gridArea = `${cell.row + 1} / ${cell.col + 1}`;
    return element;
  });
  return h(
    `div.road.${kind}`,
    { role: "img", ariaLabel: label, title: label, tabIndex: -1 },
    h("div", {}, marks),
  );
}

function twoSided(roads, sides, brief) {
  const tone = (winner) => sides[winner][1];
  const counts = Object.entries(sides).map(([side, [name]]) =>
    h(`span.count.${tone(side)}`, {}, name, " ", h("b", {}, roads.counts[side])),
  );
  const big = road("big", "Big road", roads.big_road, (cell) =>
    h(`i.ring.${tone(cell.winner)}.${cell.ties ? "tied" : ""}`, {}, cell.ties > 1 && cell.ties),
  );
  if (brief) return [big, h("p.tally", {}, counts)];

  const beads = road("beads", "Bead plate", roads.bead_plate, (cell) => {
    const pairs = [cell.player_pair && "player-pair", cell.banker_pair && "banker-pair"].filter(Boolean);
    const letter = cell.winner === "TIE" ? "=" : cell.winner;
    const sign = "player" in cell ? Math.max(cell.player, cell.banker) : letter;
    return h(["i.bead", tone(cell.winner), ...pairs].join("."), {}, sign);
  });
  const derived = Object.entries(DERIVED).map(([name, label]) =>
    road("derived", label, roads[name], (cell) => h(`i.${name}.${cell.colour}`)),
  );
  const asks = Object.entries(roads.ask ?? {}).map(([side, colours]) =>
    h(
      "span.ask",
      {},
      `If ${sides[side][0].toLowerCase()}`,
      Object.keys(DERIVED).map((name) => h(`i.${name}.${colours[name] ?? "none"}`)),
    ),
  );
  return [beads, big, derived, h("p.tally", {}, counts, h("span.asks", {}, asks))];
}

function seats({ rounds }) {
  const hands = { B: "Banker", P1: "Seat 1", P2: "Seat 2", P3: "Seat 3" };
  const cells = rounds.flatMap((round, col) =>
    Object.keys(hands).map((hand, row) => ({ ...round, hand, col, row })),
  );
  const grid = road("seats", "Hands, by round", cells, ({ hand, hands: codes, winners }) => {
    const code = codes?.[hand];
    const tone = winners[hand] === "P" ? "blue" : hand === "B" ? "red" : "";
    const sign = code == null ? "?" : code === 10 ? "NN" : code || "–";
    return h(`i.${tone}`, { title: code == null ? "" : bull(code) }, sign);
  });
  return h(
    "div.seat-roads",
    {},
    h(
      "div.seat-names",
      {},
      Object.values(hands).map((name) => h("span", {}, name)),
    ),
    grid,
  );
}
