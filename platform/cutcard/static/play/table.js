// One table: its heading, the felt, the tray and the roads, all drawn from the latest state.

import { handView } from "./cards.js";
import { dealerView } from "./dealer.js";
import { fill, h, setText, toast } from "./dom.js";
import { feltView, rangeOf } from "./felt.js";
import { GAMES } from "./games.js";
import { payoutOf } from "./news.js";
import { phase } from "./phase.js";
import { roadsView } from "./roads.js";
import { showPays } from "./rules.js";
import { isAnyUnanswered, slipAt } from "./slip.js";
import { trayView } from "./tray.js";
import { videoView } from "./video.js";
import { me, refreshBalance, sum } from "./wallet.js";
import { _, pgettext } from "./words.js";

const HURRY_MS = 5000;
const ENDINGS = ["round.result", "round.correct", "round.cancel"];

export function tableView(live) {
  const element = h("div.table");
  let seat;
  return {
    element,
    onTable(table, type) {
      seat ??= takeSeat(element, table, live);
      seat.show(table, type);
    },
    /** Return true if the felt is showing that round, so that the player needs no other message. */
    onSettled: (roundId) => seat?.onSettled(roundId),
    onKey: (key) => seat?.onKey(key),
    tick: () => seat?.tick(),
  };
}

function takeSeat(element, table, live) {
  const game = GAMES[table.game];
  const slip = slipAt(table.code);
  slip.screen = { element, draw };
  const heading = headingView(() => table);
  const clock = clockView();
  const video = videoView(() => !slip.staged.length && !isAnyUnanswered());
  const tray = trayView(slip);
  const roads = roadsView(table);
  const hands = game.hands.map(handView);
  const spots = h("div.spots");
  const notice = h("p.notice", { role: "status" });
  const payout = h("p.payout", { role: "status" });
  let felt, offered, isOpen;
  let inPlay = me.in_play;

  const stage = h(
    "div.stage",
    {},
    video.element,
    clock.element,
    hands.map((hand) => hand.element),
  );
  fill(
    element,
    heading.element,
    h(`div.felt.${table.game}`, {}, notice, stage, payout, spots),
    tray.element,
    roads.element,
  );

  const canStage = () => isOpen && !slip.sending;

  function show(latest, type) {
    table = latest;
    slip.follow(table);
    // `bets.settled` can be lost, so a player with bets also reads them whenever a round ends.
    const mayBePaid = slip.bets.length > 0 && ENDINGS.includes(type);
    if (mayBePaid || type === "table.state") {
      slip.refresh();
      refreshBalance();
    }
    if (offered !== JSON.stringify([table.spots, table.chips])) {
      offered = JSON.stringify([table.spots, table.chips]);
      felt = feltView(game, table, (spot) => canStage() && slip.stage(spot, tray.chosen()));
      fill(spots, felt.elements);
      tray.offer(table);
      slip.staged = slip.staged.filter((chip) => table.spots.some(({ spot }) => spot === chip.spot));
    }
    heading.show();
    video.show(table);
    hands.forEach((hand) => hand.show(table.round));
    roads.hear(type);
    tick();
    draw();
  }

  /** Read the bets again if money has gone into play that is not on this felt, as from another tab. */
  function noticeOtherBets() {
    if (me.in_play === inPlay) return;
    inPlay = me.in_play;
    if (inPlay > 0 && inPlay !== sum(slip.bets, "held")) slip.refresh();
  }

  function tick() {
    noticeOtherBets();
    const now = phase(table, live);
    clock.show(now, table.round?.closes_at);
    video.tick();
    const wasOpen = isOpen;
    isOpen = now.msLeft > 0;
    if (isOpen === wasOpen) return;
    if (!isOpen && live.connected && slip.staged.length) {
      toast(_("Betting closed before you confirmed. Those chips were not bet."));
    }
    draw();
  }

  function draw() {
    if (!isOpen && live.connected) slip.staged = [];
    const state = { slip, canStage: canStage(), result: table.round?.result };
    felt.show(state);
    tray.show(state);
    setText(notice, noticeOf(table, slip));
    const [words, tone] = payoutOf(slip.bets, slip.net);
    setText(payout, words);
    payout.dataset.tone = tone;
  }

  function onSettled(roundId) {
    if (roundId === table.round?.id) slip.refresh();
    return roundId === table.round?.id;
  }

  return { show, tick, onSettled, onKey: tray.onKey };
}

function noticeOf({ round, spots }, slip) {
  const earlier = slip.unanswered.find((sent) => sent.round.id !== round?.id);
  if (earlier) return _("No answer yet to your bet on round %(number)s", earlier.round);
  if (!spots.length) return _("No bet here is within your limits");
  if (round?.disputed) return _("This round is under review");
  if (slip.isCorrected || (round?.result && round.rev > 1)) return _("Result corrected");
  return round?.last_in_shoe ? _("Last round of the shoe") : "";
}

function headingView(current) {
  const [name, place, dealer] = [h("h1"), h("p.hint"), dealerView()];
  const element = h(
    "div.heading",
    {},
    h("a.quiet", { href: "#", ariaLabel: _("Lobby") }, `‹ ${_("Lobby")}`),
    h("div.title", {}, name, place),
    dealer.element,
    h("button.quiet", { onclick: () => showPays(current()) }, pgettext("the rules page", "Pays")),
  );

  function show() {
    const table = current();
    document.title = `${table.name} · Cutcard`;
    setText(name, table.name);
    const facts = [table.round && _("Round %(number)s of this shoe", table.round), rangeOf(table.spots)];
    setText(place, facts.filter(Boolean).join(" · "));
    dealer.show(table);
  }

  return { element, show };
}

function clockView() {
  const seconds = h("span.dial", { role: "timer", ariaLabel: _("Seconds left") });
  const words = h("p.words", { role: "status" });
  const element = h("div.clock", {}, seconds, words);
  let deadline, fullMs;

  function show({ msLeft, words: text }, closesAt) {
    if (closesAt !== deadline || msLeft > fullMs) [deadline, fullMs] = [closesAt, msLeft];
    element.dataset.state = msLeft > HURRY_MS ? "open" : msLeft ? "hurry" : "closed";
    seconds.style.setProperty("--left", msLeft && msLeft / fullMs);
    setText(seconds, msLeft ? String(Math.ceil(msLeft / 1000)) : "");
    setText(words, text);
  }

  return { element, show };
}
