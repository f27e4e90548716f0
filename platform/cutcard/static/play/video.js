// The table's video, behind the cards and the clock, with its controls. Nothing about a bet depends on it.

import { fill, h, setText } from "./dom.js";
import { allows, policyKeeper } from "./video-origins.js";
import { keepPlaying } from "./video-player.js";
import { PROTOCOLS } from "./video-protocols.js";
import { _ } from "./words.js";

/** The player's choice, which follows them from table to table. */
let preferredQuality;

// A custom element hears that it was taken off the page, however the player left the table.
customElements.define(
  "table-video",
  class extends HTMLElement {
    disconnectedCallback() {
      this.onleave();
    }
  },
);

/** `isIdle` tells whether the player has no staged chip and no unanswered slip. */
export function videoView(isIdle) {
  const qualityNames = { hd: _("HD"), sd: _("SD") };
  const video = h("video", { muted: true, playsInline: true, ariaHidden: "true", onvolumechange: drawSound });
  const status = h("p.video-status");
  const sound = h("button.quiet.sound", { onclick: () => (video.muted = !video.muted) });
  const quality = h("select.quiet", { ariaLabel: _("Video quality"), onchange: chooseQuality });
  const link = h("a.quiet", { target: "_blank", rel: "noopener" }, _("Watch video"));
  const bar = h("div.video-bar", {}, link, quality, sound);
  const element = h("table-video.video", { onleave: leave }, video, status, bar);
  const seat = new AbortController();
  const policy = policyKeeper(isIdle, seat.signal);
  let code, listed, watching;
  let streams = [];

  function show(table) {
    if (seat.signal.aborted) return;
    const playable = PROTOCOLS.flatMap((protocol) =>
      table.video
        .filter((feed) => feed.protocol === protocol.name && isWeb(feed))
        .map((feed) => ({ ...feed, protocol })),
    );
    const wanted = playable.map(({ protocol, url }) => [protocol.directive, url]);
    policy.need(table.code, [...wanted, ["img-src", table.dealer?.photo_url]]);
    if (listed === JSON.stringify(table.video)) return;
    [code, listed] = [table.code, JSON.stringify(table.video)];
    streams = playable.filter(({ protocol, url }) => allows(protocol.directive, url));
    offerLink(table.video);
    offerQualities();
    start();
  }

  function offerLink(feeds) {
    const other = feeds.find((feed) => opensAsLink(feed) && !streams.some(({ url }) => url === feed.url));
    Object.assign(link, { hidden: !other, href: other?.url ?? "#" });
  }

  function offerQualities() {
    const offered = Object.keys(qualityNames).filter((name) => streams.some((each) => each.quality === name));
    fill(
      quality,
      offered.map((value) => h("option", { value }, qualityNames[value])),
    );
    quality.hidden = offered.length < 2;
    if (offered.includes(preferredQuality)) quality.value = preferredQuality;
  }

  function start() {
    watching?.abort();
    watching = new AbortController();
    draw(streams.length ? "waiting" : "none", streams.length ? _("Connecting to the video…") : "");
    if (!streams.length) return;
    const isPreferred = (stream) => stream.quality === preferredQuality;
    const ordered = [...streams].sort((a, b) => isPreferred(b) - isPreferred(a));
    keepPlaying({ video, code, streams: ordered, signal: watching.signal, onStream });
  }

  function onStream(stream) {
    if (stream?.quality) quality.value = stream.quality;
    draw(stream ? "playing" : "waiting", stream ? "" : _("No picture. Reconnecting… The game goes on."));
  }

  function draw(state, words) {
    element.dataset.state = state;
    sound.hidden = state !== "playing";
    setText(status, words);
    drawSound();
  }

  function drawSound() {
    sound.ariaLabel = sound.title = video.muted ? _("Turn sound on") : _("Turn sound off");
    sound.classList.toggle("muted", video.muted);
  }

  function chooseQuality() {
    preferredQuality = quality.value;
    start();
  }

  // A page that the browser kept for its Back button comes back with no connection.
  addEventListener("pagehide", () => watching?.abort(), { signal: seat.signal });
  addEventListener("pageshow", ({ persisted }) => persisted && start(), { signal: seat.signal });

  function leave() {
    seat.abort();
    watching?.abort();
  }

  return { element, show, tick: policy.tick };
}

const isWeb = ({ url }) => /^https?:/i.test(url);

/** A link can carry no token, and a WHEP address is no page. */
const opensAsLink = (feed) => isWeb(feed) && feed.auth !== "token" && feed.protocol !== "whep";
