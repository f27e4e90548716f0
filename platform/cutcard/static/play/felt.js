// The spots, and the chips that lie on them.

import { fill, h, sheet } from "./dom.js";
import { brief, money, sum } from "./wallet.js";

/** Create a chip for an amount, in the colour of the largest chip value that is not above it. */
export function chipElement(amount, values, kind = "") {
  const colour = Math.max(
    values.findLastIndex((value) => value <= amount),
    0,
  );
  return h(`span.chip.chip-${colour}.${kind}`, {}, brief(amount));
}

function odds({ pay_table: lines, hold_multiple: multiple }) {
  const all = Object.values(lines);
  if (multiple > 1) return `${all[0]} : 1, up to ×${multiple}`;
  return all.length > 1 ? `up to ${Math.max(...all)} : 1` : `${all[0]} : 1`;
}

export function feltView(game, { spots, chips: values }, onPress) {
  const views = new Map(spots.map((spot) => [spot.spot, spotView(spot, game, values, onPress)]));
  const group = (names) =>
    h(
      "div.group",
      {},
      names.map((name) => views.get(name)?.element),
    );
  return {
    elements: game.felt.map((row, n) =>
      h(n === 0 && game.felt.length > 1 ? "div.row.main" : "div.row", {}, row.map(group)),
    ),
    show(state) {
      const winners = state.result ? game.winners(state.result) : [];
      views.forEach((view, name) => view.show(state, winners.includes(name)));
    },
  };
}

function spotView(spot, game, values, onPress) {
  const stack = h("span.stack");
  const element = h(
    `button.spot.${game.tone(spot.spot) ?? "plain"}`,
    { name: spot.spot, onclick: () => onPress(spot) },
    h("span.spot-name", {}, game.caption?.(spot.label) ?? spot.label),
    h("span.odds", {}, odds(spot)),
    stack,
  );
  let shown;

  function show({ slip, canStage }, isWinner) {
    const [bets, chips] = [slip.bets, slip.staged].map((all) =>
      all.filter((each) => each.spot === spot.spot),
    );
    const [placed, staged] = [sum(bets, "stake"), sum(chips, "stake")];
    // Not `disabled`, which would remove the keyboard's focus each time that betting closes.
    element.ariaDisabled = String(!canStage);
    element.classList.toggle("winner", isWinner || bets.some((bet) => bet.status === "won"));
    element.classList.toggle(
      "lost",
      bets.some((bet) => bet.status === "lost"),
    );
    const label = [
      `${spot.label}, pays ${odds(spot)}`,
      placed && `${money(placed)} bet`,
      staged && `${money(staged)} to confirm`,
    ]
      .filter(Boolean)
      .join(", ");
    if (label === shown) return;
    element.ariaLabel = shown = label;
    fill(
      stack,
      placed > 0 && chipElement(placed, values),
      staged > 0 && chipElement(staged, values, "staged"),
    );
  }

  return { element, show };
}

export function showPays({ name, spots }) {
  const pays = ({ pay_table: table, hold_multiple: multiple }) => [
    Object.entries(table).map(([line, n], _, lines) =>
      h("div", {}, lines.length > 1 && `${line.replaceAll("_", " ")}: `, `${n} to 1`),
    ),
    multiple > 1 && h("small", {}, `Wins or loses up to ${multiple} times that, by the winning hand.`),
  ];
  const rows = spots.map((spot) =>
    h(
      "tr",
      {},
      h("th", {}, spot.label),
      h("td", {}, pays(spot)),
      h("td", {}, `${money(spot.min)} to ${money(spot.max)}`),
    ),
  );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      ["Spot", "Pays", "Stake"].map((word) => h("th", {}, word)),
    ),
  );
  fill(sheet(`${name}: pays and limits`), h("table", {}, head, h("tbody", {}, rows)));
}
