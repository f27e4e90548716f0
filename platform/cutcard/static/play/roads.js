// The scoreboards. The server has laid out every cell, so this only draws them.

import { reader } from "./api.js";
import { fill, h } from "./dom.js";
import { bull, GAMES, NIUNIU_HANDS } from "./games.js";
import { _, pgettext } from "./words.js";

const DERIVED = {
  big_eye_boy: pgettext("game", "Big eye boy"),
  small_road: pgettext("game", "Small road"),
  cockroach_pig: pgettext("game", "Cockroach pig"),
};
const ASKS = { B: _("If banker"), P: _("If player"), D: _("If dragon"), T: _("If tiger") };
const REDRAWN_BY = ["table.state", "shoe.start", "round.result", "round.correct", "round.cancel"];

/** Create a table's scoreboards. With `brief`, show only what fits a tile of the lobby. */
export function roadsView({ code, game }, { brief = false } = {}) {
  const { sides } = GAMES[game];
  const element = h("div.roads", { role: "group", ariaLabel: _("Roads") });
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
    `figure.board.${kind}`,
    {},
    h("figcaption", {}, label),
    h("div.road", { role: "img", ariaLabel: label, tabIndex: -1 }, h("div", {}, marks)),
  );
}

function twoSided(roads, sides, brief) {
  const tone = (winner) => sides[winner][1];
  const counts = Object.entries(sides).map(([side, [name]]) =>
    h(`span.count.${tone(side)}`, {}, name, " ", h("b", {}, roads.counts[side])),
  );
  const big = road("big", pgettext("game", "Big road"), roads.big_road, (cell) =>
    h(`i.ring.${tone(cell.winner)}.${cell.ties ? "tied" : ""}`, {}, cell.ties > 1 && cell.ties),
  );
  if (brief) return [big, h("p.tally", {}, counts)];

  const beads = road("beads", pgettext("game", "Bead plate"), roads.bead_plate, (cell) => {
    const pairs = [cell.player_pair && "player-pair", cell.banker_pair && "banker-pair"].filter(Boolean);
    const letter = cell.winner === "TIE" ? "=" : cell.winner;
    const sign = "player" in cell ? Math.max(cell.player, cell.banker) : letter;
    const [name] = sides[cell.winner];
    // A name of one character, such as 庄, fits a bead, and is what its readers expect there.
    return h(["i.bead", tone(cell.winner), ...pairs].join("."), {}, name.length === 1 ? name : sign);
  });
  const derived = Object.entries(DERIVED).map(([name, label]) =>
    road("derived", label, roads[name], (cell) => h(`i.${name}.${cell.colour}`)),
  );
  const asks = Object.entries(roads.ask ?? {}).map(([side, colours]) =>
    h(
      "span.ask",
      {},
      ASKS[side],
      Object.keys(DERIVED).map((name) => h(`i.${name}.${colours[name] ?? "none"}`)),
    ),
  );
  return [beads, big, derived, h("p.tally", {}, counts, h("span.asks", {}, asks))];
}

function seats({ rounds }) {
  const cells = rounds.flatMap((round, col) =>
    Object.keys(NIUNIU_HANDS).map((hand, row) => ({ ...round, hand, col, row })),
  );
  const grid = road("seats", _("Hands, by round"), cells, ({ hand, hands: codes, winners }) => {
    const code = codes?.[hand];
    const tone = winners[hand] === "P" ? "blue" : hand === "B" ? "red" : "";
    if (code == null) return h(`i.${tone}`, {}, "?");
    const name = bull(code);
    // A name as short as 五花牛 is known by its first two characters.
    const sign = name.length <= 3 ? name.slice(0, 2) : code === 10 ? "NN" : code || "–";
    return h(`i.${tone}`, { title: name }, sign);
  });
  return h(
    "div.seat-roads",
    {},
    h(
      "div.seat-names",
      {},
      Object.values(NIUNIU_HANDS).map((name) => h("span", {}, name)),
    ),
    grid,
  );
}
