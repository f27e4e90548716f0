// Fills a part of a sheet from the API, or says that it could not.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { _ } from "./words.js";

/** Read a route, and fill `element` with what `draw` makes of the answer. A failure offers another try. */
export async function load(element, route, draw) {
  fill(element, h("p.hint", {}, _("Loading…")));
  const answer = await call("GET", route, undefined, { tries: 3 }).catch(() => null);
  if (answer) return fill(element, draw(answer));
  const again = h("button.quiet", { onclick: () => load(element, route, draw) }, _("Try again"));
  return fill(element, h("p.flag", { role: "alert" }, _("This could not be loaded.")), again);
}
