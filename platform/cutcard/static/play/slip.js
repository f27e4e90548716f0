// One table's chips: those that are staged and can be taken back, and the bets that have been accepted.

import { call, reader, Refusal } from "./api.js";
import { toast } from "./dom.js";
import { me, money, refreshBalance, sum } from "./wallet.js";

const REFUSALS = {
  BETTING_CLOSED: "Too late: betting had closed.",
  UNKNOWN_SPOT: "One of those spots is no longer offered.",
  BELOW_MINIMUM: "That is under a spot's minimum.",
  ABOVE_MAXIMUM: "That is over a spot's maximum.",
  TABLE_EXPOSURE: "The table cannot take that much more on one spot.",
  INSUFFICIENT_FUNDS: "Your balance does not cover that.",
  LIMIT_REACHED: "That would pass one of your limits, here or at your casino.",
  WALLET_UNAVAILABLE: "Your casino's wallet is not answering.",
  SESSION_EXPIRED: "Your casino session has ended. Open the game from its site again.",
  PLAYER_EXCLUDED: "Your account cannot bet at present.",
  OPERATOR_SUSPENDED: "Betting is not available on this site at present.",
};

export class Slip {
  /** The chips that are not yet confirmed. Each is `{spot, stake, held}`. */
  staged = [];
  bets = [];
  previous = [];
  sending = false;
  #roundId;
  #read = reader(({ results }) => {
    this.bets = results.filter((bet) => bet.round === this.#roundId);
    this.onChange();
  });

  constructor(onChange) {
    this.onChange = onChange;
  }

  moveTo(roundId) {
    if (roundId === this.#roundId) return;
    if (this.bets.length) this.previous = this.bets;
    [this.#roundId, this.staged, this.bets] = [roundId, [], []];
  }

  refresh() {
    return this.#roundId && this.#read(`bets?round=${this.#roundId}&limit=1000`);
  }

  /** Add a chip if the maximum and the balance allow it. The server checks both again. */
  async stage(spot, chip) {
    const stake = Math.min(chip, spot.max); // a limit set's chips may all be too large for a side bet
    const held = stake * spot.hold_multiple;
    let { balance } = me;
    if (held + sum(this.staged, "held") > balance) {
      // Nothing tells this page when a player tops up a wallet that their casino holds.
      const roundId = this.#roundId;
      balance = (await refreshBalance())?.balance ?? balance;
      if (roundId !== this.#roundId || this.sending) return;
    }
    const total =
      stake +
      sum(
        [...this.staged, ...this.bets].filter((each) => each.spot === spot.spot),
        "stake",
      );
    if (total > spot.max) toast(`The most on ${spot.label} is ${money(spot.max)}.`, "bad");
    else if (held + sum(this.staged, "held") > balance) toast(REFUSALS.INSUFFICIENT_FUNDS, "bad");
    else this.staged.push({ spot: spot.spot, stake, held });
    this.onChange();
  }

  takeBack(chips) {
    this.staged.splice(-chips);
    this.onChange();
  }

  async confirm() {
    const stakes = new Map();
    for (const { spot, stake } of this.staged) stakes.set(spot, (stakes.get(spot) ?? 0) + stake);
    const bets = [...stakes].map(([spot, stake]) => ({ spot, stake }));
    this.sending = true;
    this.onChange();
    try {
      const receipt = await call("POST", "bets", { round: this.#roundId, bets });
      toast(`Bet accepted: ${money(sum(receipt.bets, "stake"))}`, "good");
      await Promise.all([this.refresh(), refreshBalance()]);
      this.staged = [];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      toast(`${REFUSALS[error.code] ?? error.message} Nothing was bet.`, "bad");
      if (error.code === "INSUFFICIENT_FUNDS") refreshBalance();
    } finally {
      this.sending = false;
      this.onChange();
    }
  }
}
