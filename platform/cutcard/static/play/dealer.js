// The dealer's name and photo.

import { fill, h } from "./dom.js";

export function dealerView() {
  const element = h("p.dealer");

  function show({ dealer }) {
    fill(
      element,
      dealer && [
        h("i", { ariaHidden: "true" }, [...dealer.name][0]),
        h("span", {}, h("small", {}, "Dealer"), " ", dealer.name),
      ],
    );
  }

  return { element, show };
}
