// The player's own limits, and taking a break.

import { call, get } from "./api.js";
import { fill, h, sheet, when } from "./dom.js";
import { me, money, parseMoney } from "./wallet.js";

const KINDS = { loss: "Loss", stake: "Stake" };
const PERIODS = { day: "24 hours", week: "7 days", month: "30 days" };
const BREAKS = { 1: "1 day", 7: "7 days", 30: "30 days", 183: "6 months", 365: "1 year" };

export async function showLimits() {
  const body = sheet("My limits");
  const problem = h("p.flag", { role: "alert" });

  async function change(method, route, request) {
    try {
      draw(await call(method, route, request));
      fill(problem);
    } catch (refusal) {
      fill(problem, refusal.message);
    }
  }

  function draw({ limits, excluded_until: until, blocked }) {
    fill(
      body,
      h(
        "p.hint",
        {},
        "A stricter limit holds at once. A looser one waits 24 hours, and you then confirm it.",
      ),
      limits.map((limit) => limitRow(limit, change)),
      limitForm(change, problem),
      problem,
      h("h3", {}, "Take a break"),
      blocked && h("p.flag", {}, "Your account is blocked. Ask the site where you have it."),
      until && h("p.flag", {}, `You cannot bet until ${when(until)}.`),
      breakForm(change),
    );
  }

  draw(await get("me/limits"));
}

function limitRow({ kind, period, amount, used, pending }, change) {
  const remove = () => change("PUT", "me/limits", { limits: [{ kind, period, amount: null }] });
  const confirm = () => change("POST", "me/limits/confirm", { kind, period });
  const asked = pending && (pending.amount === null ? "Removal" : money(pending.amount));
  return h(
    "div.entry",
    {},
    h(
      "p.line",
      {},
      h("b", {}, `${KINDS[kind]} in ${PERIODS[period]}`),
      `${money(used)} of ${money(amount)} used`,
    ),
    h("progress", { max: amount || 1, value: amount ? used : 1, ariaHidden: "true" }),
    pending
      ? h(
          "p.line",
          {},
          `${asked} can be confirmed from ${when(pending.confirm_from)}.`,
          h("button.quiet", { onclick: confirm }, "Confirm"),
        )
      : h("p", {}, h("button.quiet", { onclick: remove }, "Ask to remove")),
  );
}

const select = (options) =>
  h(
    "select",
    {},
    Object.entries(options).map(([value, text]) => h("option", { value }, text)),
  );
const field = (label, input) => h("label", {}, h("small", {}, label), input);

function limitForm(change, problem) {
  const [kind, period, input] = [
    select(KINDS),
    select(PERIODS),
    h("input", { inputMode: "decimal", required: true }),
  ];

  function onsubmit(event) {
    event.preventDefault();
    const amount = parseMoney(input.value.trim());
    if (Number.isNaN(amount))
      fill(problem, `Write the amount in plain digits, such as ${money(50 * 10 ** me.decimals)}.`);
    else change("PUT", "me/limits", { limits: [{ kind: kind.value, period: period.value, amount }] });
  }

  const fields = [field("Limit", kind), field("In any", period), field(`Amount, ${me.currency}`, input)];
  return h("form.fields", { onsubmit }, fields, h("button.primary", {}, "Set limit"));
}

function breakForm(change) {
  const days = select(BREAKS);

  function onsubmit(event) {
    event.preventDefault();
    if (confirm(`You will not be able to bet for ${BREAKS[days.value]}, and nobody can undo that. Go on?`)) {
      change("POST", "me/exclusion", { days: Number(days.value) });
    }
  }

  return h(
    "form.fields",
    { onsubmit },
    field("No betting for", days),
    h("button.quiet", {}, "Start the break"),
  );
}
