// The chips to choose from, the buttons that act on staged chips, and the keyboard shortcuts for both.

import { fill, h, setText } from "./dom.js";
import { chipElement } from "./felt.js";
import { money, sum } from "./wallet.js";
import { _, pgettext } from "./words.js";

export function trayView(slip) {
  let spots = [];
  const chips = h("div.chips", { role: "radiogroup", ariaLabel: _("Chip") });
  const button = (selector, words, key, onclick) =>
    h(selector, { onclick, ariaKeyShortcuts: key, title: _("Key: %(key)s", { key }) }, words);
  const buttons = {
    U: button("button.quiet", pgettext("chips", "Undo"), "U", () => slip.takeBack(1)),
    X: button("button.quiet", pgettext("chips", "Clear"), "X", () => slip.takeBack(Infinity)),
    R: button("button.quiet", pgettext("chips", "Repeat"), "R", repeat),
    C: button("button.primary", "", "C", () => slip.confirm()),
  };
  const chosen = () => Number(chips.querySelector(":checked")?.value);

  function repeat() {
    for (const bet of slip.previous) {
      const spot = spots.find((each) => each.spot === bet.spot);
      if (spot) slip.stage(spot, bet.stake);
    }
  }

  return {
    element: h("div.tray", {}, chips, h("div.actions", {}, Object.values(buttons))),
    chosen,
    offer(table) {
      spots = table.spots;
      const values = table.chips;
      const keep = values.includes(chosen()) ? chosen() : (values[2] ?? values[0]);
      const radio = (value) =>
        h("input", { type: "radio", name: "chip", value, checked: value === keep, ariaLabel: money(value) });
      fill(
        chips,
        values.map((value) => h("label", {}, radio(value), chipElement(value, values))),
      );
    },
    show({ canStage }) {
      const [stake, held] = [sum(slip.staged, "stake"), sum(slip.staged, "held")];
      for (const key of "UXC") buttons[key].disabled = !(canStage && stake);
      buttons.R.disabled = !(canStage && !stake && slip.previous.length);
      setText(buttons.C, slip.sending ? _("Sending…") : confirmWords(stake, held));
    },
    onKey(key) {
      (buttons[key.toUpperCase()] ?? chips.querySelectorAll("input")[Number(key) - 1])?.click();
    },
  };
}

function confirmWords(stake, held) {
  const amounts = { stake: money(stake), held: money(held) };
  if (held > stake) return _("Confirm %(stake)s, holds %(held)s", amounts);
  return stake ? _("Confirm %(stake)s", amounts) : pgettext("chips", "Confirm");
}
