// The dealer's name and photo.

import { fill, h } from "./dom.js";
import { allows } from "./video-origins.js";
import { _ } from "./words.js";

export function dealerView() {
  const element = h("p.dealer");
  let shown;

  function show({ dealer }) {
    if (shown === JSON.stringify(dealer)) return;
    shown = JSON.stringify(dealer);
    fill(element, dealer && [portrait(dealer), h("span", {}, h("small", {}, _("Dealer")), " ", dealer.name)]);
  }

  return { element, show };
}

/** The initial stays until the photo has loaded, and so for good if it fails. */
function portrait({ name, photo_url: url }) {
  const element = h("i", { ariaHidden: "true" }, [...name][0]);
  if (allows("img-src", url)) {
    const photo = h("img", { alt: "", onload: () => fill(element, photo), src: url });
  }
  return element;
}
