// The player's own limits, their reality check, and taking a break.

import { call } from "./api.js";
import { fill, h, setText, sheet, when } from "./dom.js";
import { explain } from "./refusals.js";
import { answers, askSession, refreshSession, standing, whyBarred } from "./session.js";
import { me, money, parseMoney } from "./wallet.js";
import { _, language, pgettext } from "./words.js";

const KINDS = { loss: pgettext("limit", "Loss"), stake: pgettext("limit", "Stake") };
const span = (count, unit) => count.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
const PERIODS = { day: span(24, "hour"), week: span(7, "day"), month: span(30, "day") };
const BREAKS = {
  1: span(1, "day"),
  7: span(7, "day"),
  30: span(30, "day"),
  183: span(6, "month"),
  365: span(1, "year"),
};
const CHECK_MINUTES = [5, 10, 15, 30, 60, 120];
/** A person is waiting, so these calls fail in the end, and say so. */
const SOON = { tries: 3 };

export function showLimits() {
  const body = sheet(_("My limits"));
  const parts = [limitsPart(), checkPart(), breakPart()];
  const show = () => parts.forEach((part) => part.show());
  fill(
    body,
    parts.map((part) => part.elements),
  );
  show();
  answers.addEventListener("change", show);
  body.closest("dialog").addEventListener("close", () => answers.removeEventListener("change", show));
}

const select = (options) => offer(h("select"), Object.entries(options));
const offer = (element, options) =>
  fill(
    element,
    options.map(([value, text]) => h("option", { value }, text)),
  );
const field = (label, input) => h("label", {}, h("small", {}, label), input);

function form(onSubmit, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    onSubmit(event.submitter);
  }
  return h("form.fields", { onsubmit }, children);
}

/** Return a line that says why a change failed, and the function that makes a change. Each part has its own. */
function changes() {
  const problem = h("p.flag", { role: "alert" });

  async function change(button, work) {
    button.disabled = true;
    fill(problem);
    try {
      await work();
    } catch (refusal) {
      fill(problem, explain(refusal)).scrollIntoView({ block: "nearest" });
    }
    button.disabled = false;
  }

  return [problem, change];
}

function limitsPart() {
  const [problem, change] = changes();
  const rows = h("div.limits");
  const [kind, period] = [select(KINDS), select(PERIODS)];
  const input = h("input", { inputMode: "decimal", required: true });
  let [reads, drawn] = [0, ""];

  async function read(method, route, request) {
    const number = ++reads;
    const { limits } = await call(method, route, request, SOON);
    if (number !== reads || drawn === JSON.stringify(limits)) return;
    drawn = JSON.stringify(limits);
    fill(
      rows,
      limits.map((limit) => limitRow(limit, send)),
    );
  }

  const send = (button, ...request) => change(button, () => read(...request));

  function onSubmit(button) {
    const amount = parseMoney(input.value);
    const example = money(50 * 10 ** me.decimals);
    if (Number.isNaN(amount)) fill(problem, _("Write the amount in plain digits, such as %(example)s.", { example }));
    else send(button, "PUT", "me/limits", { limits: [{ kind: kind.value, period: period.value, amount }] });
  }

  return {
    elements: [
      h("p.hint", {}, _("A stricter limit holds at once. A looser one waits 24 hours, and you then confirm it.")),
      rows,
      form(
        onSubmit,
        field(pgettext("kind of limit", "Limit"), kind),
        field(_("In any"), period),
        field(_("Amount, %(currency)s", me), input),
        h("button.primary", {}, _("Set limit")),
      ),
      problem,
    ],
    show: () => read("GET", "me/limits").catch(() => drawn || fill(rows, _("Your limits could not be read."))),
  };
}

function limitRow({ kind, period, amount, used, pending }, send) {
  const remove = ({ target }) => send(target, "PUT", "me/limits", { limits: [{ kind, period, amount: null }] });
  const confirm = ({ target }) => send(target, "POST", "me/limits/confirm", { kind, period });
  return h(
    "div.entry",
    {},
    h(
      "p.line",
      {},
      h("b", {}, _("%(kind)s in %(period)s", { kind: KINDS[kind], period: PERIODS[period] })),
      h("span", {}, _("%(used)s of %(amount)s used", { used: money(used), amount: money(amount) })),
    ),
    h("progress", { max: amount || 1, value: amount ? used : 1, ariaHidden: "true" }),
    pending
      ? h("p.line", {}, pendingInWords(pending), h("button.quiet", { onclick: confirm }, _("Confirm")))
      : h("p", {}, h("button.quiet", { onclick: remove }, _("Ask to remove"))),
  );
}

function pendingInWords({ amount, confirm_from: from }) {
  return amount === null
    ? _("Removal can be confirmed from %(time)s.", { time: when(from) })
    : _("%(amount)s can be confirmed from %(time)s.", { amount: money(amount), time: when(from) });
}

function checkPart() {
  const [problem, change] = changes();
  const [status, minutes] = [h("p.hint", { role: "status" }), h("select")];
  const every = (count) => _("Every %(interval)s", { interval: span(count, "minute") });
  let drawn;

  function show() {
    const { operator_minutes: most, own_minutes: own, minutes: inForce } = standing.reality_check;
    if (drawn === `${most} ${own}`) return;
    drawn = `${most} ${own}`;
    const shorter = [...new Set([...CHECK_MINUTES, own])].filter((count) => count && count < (most ?? Infinity));
    offer(minutes, [
      ["", most ? _("Every %(interval)s, as your casino requires", { interval: span(most, "minute") }) : pgettext("reminder", "Never")],
      ...shorter.sort((a, b) => a - b).map((count) => [count, every(count)]),
    ]);
    minutes.value = shorter.includes(own) ? own : "";
    setText(
      status,
      inForce
        ? _("Every %(interval)s, you are shown your time and result before you bet again.", {
            interval: span(inForce, "minute"),
          })
        : _("A reality check shows your time and result before you bet again. You have none."),
    );
  }

  const save = () => askSession("PUT", "me/reality-check", { minutes: Number(minutes.value) || null }, SOON);
  return {
    elements: [
      h("h3", {}, _("Reality check")),
      status,
      form((button) => change(button, save), field(_("Remind me"), minutes), h("button.quiet", {}, _("Set reminder"))),
      problem,
    ],
    show,
  };
}

function breakPart() {
  const [problem, change] = changes();
  const [status, question, days] = [h("p.flag", { role: "status" }), h("p", { tabIndex: -1 }), select(BREAKS)];
  const choose = form(ask, field(_("No betting for"), days), h("button.quiet", {}, _("Start the break")));
  // The browser's own `confirm()` may be blocked in a frame, and then answers no without a word.
  const confirm = h(
    "div.entry",
    { hidden: true },
    question,
    h(
      "div.choices",
      {},
      h("button.quiet", { onclick: () => showQuestion(false) }, _("Cancel")),
      h("button.primary", { onclick: ({ target }) => change(target, start) }, _("Yes, start it now")),
    ),
  );

  function showQuestion(isAsked) {
    [choose.hidden, confirm.hidden] = [isAsked, !isAsked];
    (isAsked ? question : days).focus();
    (isAsked ? confirm : choose).scrollIntoView({ block: "nearest" });
  }

  function ask() {
    const length = BREAKS[days.value];
    fill(problem);
    setText(question, _("You will not be able to bet for %(length)s, and nobody can undo that. Go on?", { length }));
    showQuestion(true);
  }

  async function start() {
    try {
      const { excluded_until } = await call("POST", "me/exclusion", { days: Number(days.value) }, SOON);
      Object.assign(standing, { excluded_until });
      show();
      showQuestion(false);
    } finally {
      refreshSession(); // a break whose answer was lost has still begun
    }
  }

  const show = () => setText(status, whyBarred());
  return { elements: [h("h3", {}, _("Take a break")), status, choose, confirm, problem], show };
}
