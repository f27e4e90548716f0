// The player's balance, and amounts as people read and type them. All sums are in whole minor units.

import { reader } from "./api.js";
import { byId } from "./dom.js";
import { tellParent } from "./parent.js";
import { language } from "./words.js";

export const me = {};

const read = reader((answer) => {
  const { balance, currency, decimals } = answer;
  if (balance !== me.balance) tellParent("balance", { balance, currency, decimals });
  Object.assign(me, answer);
  byId("balance").textContent = `${money(me.balance)} ${me.currency}`;
});

/** Read the balance again. Receipts and pushes carry one too, but they can arrive out of order. */
export const refreshBalance = () => read("me");

export function money(minor) {
  return (minor / 10 ** me.decimals).toLocaleString(language, { minimumFractionDigits: me.decimals });
}

export const signed = (minor) => (minor < 0 ? "−" : minor ? "+" : "") + money(Math.abs(minor));

/** Format an amount briefly, to fit on a chip: 25, 0.5, 1.5K, 1.5万. */
export function brief(minor) {
  return (minor / 10 ** me.decimals).toLocaleString(language, {
    notation: "compact",
    maximumSignificantDigits: 3,
  });
}

/**
 * Parse an amount into minor units. Return NaN unless it is written as `money` writes one, though its groups and
 * last decimals may be left out. A Chinese keyboard types full-width digits, and 。 for the point.
 */
export function parseMoney(text) {
  const point = (0.5).toLocaleString(language)[1];
  const [whole, fraction = "", more] = text.normalize("NFKC").replace("。", point).trim().split(point);
  const digits = whole.replace(/\D/g, "");
  const isWhole = digits && [digits, Number(digits).toLocaleString(language).normalize("NFKC")].includes(whole);
  if (!isWhole || more !== undefined || !/^\d*$/.test(fraction) || fraction.length > me.decimals) return NaN;
  return Number(digits + fraction.padEnd(me.decimals, "0"));
}

export const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
