// The player's balance, and amounts as people read and type them. All sums are in whole minor units.

import { reader } from "./api.js";
import { byId } from "./dom.js";

export const me = {};

const read = reader((answer) => {
  Object.assign(me, answer);
  byId("balance").textContent = `${money(me.balance)} ${me.currency}`;
});

/** Read the balance again. Receipts and pushes carry one too, but they can arrive out of order. */
export const refreshBalance = () => read("me");

export function money(minor) {
  return (minor / 10 ** me.decimals).toLocaleString("en", { minimumFractionDigits: me.decimals });
}

export const signed = (minor) => (minor < 0 ? "−" : minor ? "+" : "") + money(Math.abs(minor));

/** Format an amount briefly, to fit on a chip: 25, 0.5, 1.5K. */
export function brief(minor) {
  return (minor / 10 ** me.decimals).toLocaleString("en", {
    notation: "compact",
    maximumSignificantDigits: 3,
  });
}

/** Parse an amount into minor units. Return NaN unless it is digits, within the currency's decimals. */
export function parseMoney(text) {
  const [, whole, fraction = ""] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  return whole && fraction.length <= me.decimals ? Number(whole + fraction.padEnd(me.decimals, "0")) : NaN;
}

export const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
