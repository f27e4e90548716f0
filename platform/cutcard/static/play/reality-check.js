// The reality check: the player's time and result, which they must acknowledge before they bet again.

import { fill, h, setText } from "./dom.js";
import { explain } from "./refusals.js";
import { askSession, isCheckDue, secondsPlayed, standing } from "./session.js";
import { me, money } from "./wallet.js";
import { _, ngettext } from "./words.js";

/** Return a function that opens the dialog while a check is due, and closes it when none is. */
export function realityCheck({ showHistory, leave }) {
  const [time, result, problem] = [h("p"), h("p"), h("p.flag", { role: "alert" })];
  const button = (selector, words, onclick) => h(selector, { onclick }, words);
  const goOn = button("button.primary", _("Keep playing"), acknowledge);
  const title = _("Reality check");
  const heading = h("h2", { tabIndex: -1 }, title);
  const dialog = h(
    "dialog.sheet.check",
    { ariaLabel: title, role: "alertdialog", oncancel: (event) => event.preventDefault() },
    h("header", {}, heading),
    h(
      "div.sheet-body",
      {},
      time,
      result,
      problem,
      h(
        "div.choices",
        {},
        button("button.quiet", _("Leave the game"), leave),
        button("button.quiet", _("See History"), () => showHistory()),
        goOn,
      ),
    ),
  );

  async function acknowledge() {
    goOn.disabled = true;
    fill(problem);
    await askSession("POST", "me/reality-check", undefined, { tries: 3 }).catch((refusal) =>
      fill(problem, explain(refusal)),
    );
    goOn.disabled = false;
  }

  return function show() {
    if (!isCheckDue()) {
      dialog.close();
      dialog.remove();
      return;
    }
    const count = Math.floor(secondsPlayed() / 60);
    setText(
      time,
      ngettext("You have played for %(count)s minute.", "You have played for %(count)s minutes.", count, {
        count,
      }),
    );
    setText(result, resultInWords(standing.net));
    // Another sheet is left open, as the player may be starting a break in it.
    if (document.querySelector("dialog[open]")) return;
    document.body.appendChild(dialog).showModal();
    heading.focus(); // or a key meant for the table would press a button
  };
}

function resultInWords(net) {
  const amount = `${money(Math.abs(net))} ${me.currency}`;
  if (net > 0) return _("In that time you have won %(amount)s.", { amount });
  if (net < 0) return _("In that time you have lost %(amount)s.", { amount });
  return _("In that time you have neither won nor lost.");
}
