// The Pays sheet: a table's pays and limits, how its game is won, and what happens when a round goes wrong.

import { h, listed, sheet } from "./dom.js";
import { nameOf } from "./felt.js";
import { GAMES } from "./games.js";
import { load } from "./loading.js";
import { me, money } from "./wallet.js";
import { _, language, pgettext } from "./words.js";

// docs/money.md is the source of these.
const WHAT_IF = [
  [
    _("Placing a bet"),
    _(
      "Chips become bets only when you confirm them and they are accepted, all together or not at all. A bet cannot be taken back. It is paid at the odds that its round opened with.",
    ),
  ],
  [
    _("If your bet is late"),
    _(
      "Betting stops when the timer ends, or sooner if the dealer closes it or deals. The video can lag, so go by the timer. A bet that was accepted, but turns out to have come after betting stopped, is refunded whether it would have won or lost. If that is found only after the round was paid, staff review it.",
    ),
  ],
  [
    _("If you are disconnected"),
    _(
      "Accepted bets stand, and are paid as usual without you. Chips that you had not confirmed are not bet. While this page stays open it keeps asking about a bet that got no answer, and never places it twice. History shows what was placed and how it ended.",
    ),
  ],
  [
    _("If a round is interrupted"),
    _(
      "Betting stops, and accepted bets stand until the round has a result or is cancelled. If the result lacks something that a bet depends on, such as a card, that bet is refunded and the others are paid.",
    ),
  ],
  [
    _("If a round is held"),
    _(
      "A round whose result is missing or in doubt is held for review. Nothing is paid, and its stakes stay in play until it is settled or cancelled. You can bet on other rounds meanwhile.",
    ),
  ],
  [
    _("If a round is cancelled"),
    _("Every bet is refunded in full. If the round had been paid already, its wins and losses are undone."),
  ],
  [
    _("If a result is corrected"),
    _(
      "Every bet is settled again on the new result, and the difference is paid to you or taken back, even if that leaves your balance below zero. You are told on this page, at once or when you next open it. The house may let you keep what you were overpaid, as goodwill, which then counts as paid if the round is corrected again.",
    ),
  ],
  [
    _("If you disagree"),
    _("You can contest a round that you bet on, once, in History. The answer appears there."),
  ],
];

const paragraphs = (texts) => texts.filter(Boolean).map((text) => h("p", {}, text));

export function showPays(table) {
  const body = sheet(_("Pays and rules"));
  load(body, `tables/${table.code}/pays`, (pays) => [
    h("div.prose", {}, paragraphs(aboutStakes(table, pays))),
    alike(table.spots, pays).map(spotsEntry),
    h("h3", {}, _("How a round is won")),
    h("div.prose", {}, paragraphs(GAMES[table.game].howTo(pays))),
    h("h3", {}, _("What happens to your bets")),
    WHAT_IF.map(([title, text]) => h("div.prose", {}, h("h4", {}, title), h("p", {}, text))),
  ]);
}

function aboutStakes({ chips }, { side_bets_close_at: number }) {
  return [
    _(
      "Amounts are in %(currency)s. Limits are on your total on a spot in one round. A win comes with your stake back. What a bet returns is rounded down to a multiple of %(unit)s.",
      { currency: me.currency, unit: money(1) },
    ),
    chips.length && _("Your chips are %(chips)s.", { chips: listed(chips.map(money)) }),
    number && _("Side bets are closed from round %(number)s of each shoe.", { number }),
  ];
}

/** Give each spot its endings, and group those that differ only in name. */
function alike(spots, pays) {
  const groups = new Map();
  for (const spot of spots) {
    const endings = pays.spots.find((each) => each.spot === spot.spot)?.endings;
    const key = JSON.stringify([endings, spot.min, spot.max]);
    if (endings && !groups.has(key)) groups.set(key, { ...spot, endings, names: [] });
    groups.get(key)?.names.push(nameOf(spot));
  }
  return [...groups.values()];
}

function spotsEntry({ names, min, max, hold_multiple: multiple, endings }) {
  const line = ({ when, net }) =>
    h(
      "p.line",
      {},
      h("span", {}, pgettext("game", when)),
      h(net > 0 ? "span.gain" : "span", {}, netInWords(Number(net))),
    );
  return h(
    "section.entry",
    {},
    h(
      "h3.names",
      {},
      names.map((name) => h("span", {}, name)),
    ),
    h("p.hint", {}, _("Limits: %(least)s to %(most)s", { least: money(min), most: money(max) })),
    endings.map(line),
    multiple > 1 &&
      h(
        "p.hint",
        {},
        _(
          "This bet takes %(multiple)s times its stake from your balance, as it can lose that much. What it does not lose comes back.",
          { multiple },
        ),
      ),
  );
}

function netInWords(net) {
  const times = Math.abs(net).toLocaleString(language);
  if (net > 0) return _("Pays %(times)s to 1", { times });
  if (net === 0) return _("Stake returned");
  if (net === -0.5) return _("Loses half the stake");
  return net === -1 ? _("Loses the stake") : _("Loses %(times)s × the stake", { times });
}
