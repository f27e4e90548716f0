// The table's video, behind the cards and the clock.

import { h } from "./dom.js";

export function videoView() {
  const link = h("a.quiet", { target: "_blank", rel: "noopener" }, "Watch video");
  const element = h("div.video", {}, link);

  function show(table) {
    const url = table.video.find((feed) => feed.auth === "none" && /^https?:/i.test(feed.url))?.url;
    Object.assign(link, { hidden: !url, href: url ?? "#" });
  }

  return { element, show };
}
