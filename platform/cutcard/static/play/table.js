// One table: its heading, the felt, the tray and the roads, all drawn from the latest state.

import { handView } from "./cards.js";
import { dealerView } from "./dealer.js";
import { fill, h, setText, toast } from "./dom.js";
import { feltView, showPays } from "./felt.js";
import { GAMES } from "./games.js";
import { phase } from "./phase.js";
import { roadsView } from "./roads.js";
import { Slip } from "./slip.js";
import { trayView } from "./tray.js";
import { videoView } from "./video.js";
import { money, refreshBalance, sum } from "./wallet.js";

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
  const slip = new Slip(draw);
  const heading = headingView(() => table);
  const clock = clockView();
  const video = videoView(() => !slip.staged.length && !slip.sending);
  const tray = trayView(slip);
  const roads = roadsView(table);
  const hands = game.hands.map(handView);
  const spots = h("div.spots");
  const notice = h("p.notice", { role: "status" });
  const payout = h("p.payout", { role: "status" });
  let felt, offered, isOpen;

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
    slip.moveTo(table.round?.id);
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
    setText(notice, table.spots.length ? noticeOf(table.round) : "No bet here is within your limits");
    tick();
    draw();
  }

  function tick() {
    const now = phase(table, live);
    clock.show(now, table.round?.closes_at);
    video.tick();
    const wasOpen = isOpen;
    isOpen = now.msLeft > 0;
    if (isOpen === wasOpen) return;
    if (!isOpen && live.connected && slip.staged.length && !slip.sending) {
      toast("Betting closed before you confirmed. Those chips were not bet.");
    }
    draw();
  }

  function draw() {
    if (!isOpen && live.connected && !slip.sending) slip.staged = [];
    const state = { slip, canStage: canStage(), result: table.round?.result };
    felt.show(state);
    tray.show(state);
    const [words, tone] = payoutOf(slip.bets);
    setText(payout, words);
    payout.dataset.tone = tone;
  }

  function onSettled(roundId) {
    if (roundId === table.round?.id) slip.refresh();
    return roundId === table.round?.id;
  }

  return { show, tick, onSettled, onKey: tray.onKey };
}

function noticeOf(round) {
  if (round?.disputed) return "This round is under review";
  if (round?.result && round.rev > 1) return "Result corrected";
  return round?.last_in_shoe ? "Last round of the shoe" : "";
}

function payoutOf(bets) {
  if (!bets.length) return ["", ""];
  if (bets.some((bet) => bet.status === "open")) return [`Your bet: ${money(sum(bets, "stake"))}`, "open"];
  const net = sum(bets, "returned") - sum(bets, "held");
  if (net > 0) return [`You win ${money(net)}`, "won"];
  if (net < 0) return [`You lose ${money(-net)}`, "lost"];
  return [
    bets.every((bet) => bet.status === "refunded") ? "Your bet is refunded" : "Your stake is returned",
    "even",
  ];
}

function headingView(current) {
  const [name, place, dealer] = [h("h1"), h("p.hint"), dealerView()];
  const element = h(
    "div.heading",
    {},
    h("a.quiet", { href: "#", ariaLabel: "Lobby" }, "‹ Lobby"),
    h("div.title", {}, name, place),
    dealer.element,
    h("button.quiet", { onclick: () => showPays(current()) }, "Pays"),
  );

  function show() {
    const table = current();
    document.title = `${table.name} · Cutcard`;
    setText(name, table.name);
    setText(place, table.round ? `Round ${table.round.number} of this shoe` : "");
    dealer.show(table);
  }

  return { element, show };
}

function clockView() {
  const seconds = h("span.dial", { role: "timer", ariaLabel: "Seconds left" });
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
