// Why the API refused, in the player's language. A refusal's own `detail` is English, and is for programmers.

import { _ } from "./words.js";

const SENTENCES = {
  ABOVE_MAXIMUM: () => _("That is over a spot's maximum."),
  BELOW_MINIMUM: () => _("That is under a spot's minimum."),
  BETTING_CLOSED: () => _("Too late: betting had closed."),
  COOLING_OFF: () => _("A looser limit can be confirmed only 24 hours after you asked for it."),
  EXCLUSION_IN_FORCE: () => _("You are already on a longer break, and it cannot be shortened."),
  INSUFFICIENT_FUNDS: () => _("Your balance does not cover that."),
  INVALID_REQUEST: () => _("That could not be accepted. Check it, and try again."),
  LIMIT_REACHED: () => _("That would pass one of your limits, here or at your casino."),
  NO_ANSWER: () => _("The server did not answer, so that may not have taken effect. Try again."),
  NOT_FOUND: () => _("That is no longer available."),
  NOTHING_TO_CONFIRM: () => _("That change is no longer waiting to be confirmed."),
  OPERATOR_SUSPENDED: () => _("Betting is not available on this site at present."),
  PLAYER_EXCLUDED: () => _("Your account cannot bet at present."),
  REALITY_CHECK_DUE: () => _("A reality check is due."),
  ROUND_IN_PLAY: () => _("A round can be contested once its betting has closed."),
  SESSION_EXPIRED: () => _("Your casino session has ended. Open the game from its site again."),
  TABLE_EXPOSURE: () => _("The table cannot take that much more on one spot."),
  UNAUTHENTICATED: () => _("Your session has ended."),
  UNKNOWN_SPOT: () => _("One of those spots is no longer offered."),
  WALLET_UNAVAILABLE: () => _("Your casino's wallet is not answering."),
};

/** Return a sentence for a refusal, or for anything else that has a `code`. An unknown code gets a general one. */
export const explain = ({ code }) => SENTENCES[code]?.() ?? _("That did not work. Try again in a moment.");
