// The spots, and the chips that lie on them.

import { fill, h } from "./dom.js";
import { brief, money, sum } from "./wallet.js";
import { _, pgettext } from "./words.js";

/** Return the name of a spot, or of a bet's spot. The API gives it in English. */
export const nameOf = ({ label }) => pgettext("game", label);

/** Return the least and the most that a table's spots take, briefly. */
export function rangeOf(spots) {
  const [least, most] = [Math.min(...spots.map(({ min }) => min)), Math.max(...spots.map(({ max }) => max))];
  return spots.length ? _("%(least)s to %(most)s", { least: brief(least), most: brief(most) }) : "";
}

/** Create a chip for an amount, in the colour of the largest chip value that is not above it. */
export function chipElement(amount, values, kind = "") {
  const colour = Math.max(
    values.findLastIndex((value) => value <= amount),
    0,
  );
  const text = brief(amount);
  return h(`span.chip.chip-${colour}.${kind}.${text.length > 3 ? "long" : ""}`, {}, text);
}

function odds({ pay_table: lines, hold_multiple: multiple }) {
  const all = Object.values(lines);
  if (multiple > 1) return _("%(odds)s : 1, up to ×%(multiple)s", { odds: all[0], multiple });
  const most = { odds: Math.max(...all) };
  return all.length > 1 ? _("up to %(odds)s : 1", most) : _("%(odds)s : 1", most);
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
    h("span.spot-name", {}, game.caption?.(spot.spot) || nameOf(spot)),
    h("span.odds", {}, odds(spot)),
    stack,
  );
  let shown;

  function show({ slip, canStage }, isWinner) {
    const [bets, chips] = [slip.bets, slip.unplaced].map((all) =>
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
      _("%(spot)s, pays %(odds)s", { spot: nameOf(spot), odds: odds(spot) }),
      placed && _("%(amount)s bet", { amount: money(placed) }),
      staged && _("%(amount)s to confirm", { amount: money(staged) }),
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
