// One table's chips: those that are staged and can be taken back, those that are sent, and the accepted bets.

import { call, reader, Refusal } from "./api.js";
import { toast } from "./dom.js";
import { nameOf } from "./felt.js";
import { titleOf } from "./history.js";
import { explain } from "./refusals.js";
import { me, money, refreshBalance, sum } from "./wallet.js";
import { _ } from "./words.js";

const slips = new Map();

/** Return a table's slip. It outlives the table's screen, since an answer may come at any time. */
export function slipAt(code) {
  if (!slips.has(code)) slips.set(code, new Slip());
  return slips.get(code);
}

/** Tell whether a slip at any table awaits its answer. */
export const isAnyUnanswered = () => [...slips.values()].some((slip) => slip.unanswered.length);

class Slip {
  /** The chips that are not yet confirmed. Each is `{spot, stake, held}`. */
  staged = [];
  /** What was confirmed and has had no answer, in any round. Each is `{round, chips}`. */
  unanswered = [];
  bets = [];
  previous = [];
  /** What the round's finished bets have won or lost, and whether a correction changed that. */
  net = 0;
  isCorrected = false;
  /** The screen that shows this slip: `{element, draw}`. */
  screen;
  #tableName;
  #round;
  #read = reader(({ results: [played] }) => {
    if (!played || played.round.id !== this.#round?.id) return;
    [this.bets, this.net, this.isCorrected] = [played.bets, played.totals.net, played.corrections.length > 0];
    this.screen.draw();
  });

  /** Tell whether this round's chips await an answer. */
  get sending() {
    return this.unanswered.some(({ round }) => round.id === this.#round?.id);
  }

  /** This round's chips that are not bets yet. */
  get unplaced() {
    return this.unanswered.find(({ round }) => round.id === this.#round?.id)?.chips ?? this.staged;
  }

  follow({ name, round }) {
    if (round?.id !== this.#round?.id) {
      if (this.bets.length) this.previous = this.bets;
      [this.staged, this.bets, this.net, this.isCorrected] = [[], [], 0, false];
    }
    [this.#tableName, this.#round] = [name, round];
  }

  refresh() {
    return this.#round && this.#read(`me/rounds?round=${this.#round.id}`);
  }

  /** Add a chip if the maximum and the balance allow it. The server checks both again. */
  async stage(spot, chip) {
    const stake = Math.min(chip, spot.max); // a limit set's chips may all be too large for a side bet
    const held = stake * spot.hold_multiple;
    let { balance } = me;
    if (held + sum(this.staged, "held") > balance) {
      // Nothing tells this page when a player tops up a wallet that their casino holds.
      const roundId = this.#round.id;
      balance = (await refreshBalance())?.balance ?? balance;
      if (roundId !== this.#round?.id || this.sending) return;
    }
    const others = [...this.staged, ...this.bets].filter((each) => each.spot === spot.spot);
    if (stake + sum(others, "stake") > spot.max) {
      toast(_("The most on %(spot)s is %(amount)s.", { spot: nameOf(spot), amount: money(spot.max) }), "bad");
    } else if (held + sum(this.staged, "held") > balance) {
      toast(explain({ code: "INSUFFICIENT_FUNDS" }), "bad");
    } else {
      this.staged.push({ spot: spot.spot, stake, held });
    }
    this.screen.draw();
  }

  takeBack(chips) {
    this.staged.splice(-chips);
    this.screen.draw();
  }

  async confirm() {
    const sent = { round: this.#round, chips: this.staged };
    const stakes = new Map();
    for (const { spot, stake } of sent.chips) stakes.set(spot, (stakes.get(spot) ?? 0) + stake);
    const bets = [...stakes].map(([spot, stake]) => ({ spot, stake }));
    this.unanswered.push(sent);
    this.staged = [];
    this.screen.draw();
    try {
      this.#accept(sent, await call("POST", "bets", { round: sent.round.id, bets }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#refuse(sent, error);
    } finally {
      this.unanswered = this.unanswered.filter((each) => each !== sent);
      this.screen.draw();
    }
  }

  #accept({ round }, receipt) {
    this.#tell(round, _("Bet accepted: %(amount)s", { amount: money(sum(receipt.bets, "stake")) }), "good");
    refreshBalance();
    if (round.id !== this.#round?.id) return;
    this.bets = [...this.bets, ...receipt.bets.filter(({ id }) => !this.bets.some((bet) => bet.id === id))];
    this.refresh();
  }

  #refuse({ round, chips }, refusal) {
    // An earlier try may have been accepted before the token ended.
    if (refusal.code === "UNAUTHENTICATED") return;
    this.#tell(round, _("%(reason)s Nothing was bet.", { reason: explain(refusal) }), "bad");
    if (round.id === this.#round?.id) this.staged = chips;
    if (refusal.code === "INSUFFICIENT_FUNDS") refreshBalance();
  }

  /** Show an answer. It names its round, unless that is the one on the felt. */
  #tell(round, news, tone) {
    const isOnFelt = this.screen.element.isConnected && round.id === this.#round?.id;
    const title = titleOf(this.#tableName, round.number);
    toast(isOnFelt ? news : _("%(round)s: %(news)s", { round: title, news }), tone);
  }
}
