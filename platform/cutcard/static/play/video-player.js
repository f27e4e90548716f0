// Keeps a picture in a <video>: tries a table's streams in turn, and starts again when one drops or freezes.

import { call } from "./api.js";

const LOOK_MS = 250;
const START_MS = 10_000;
const FROZEN_MS = 4000;
/** A stream that played for this long is tried again at once, before any other. */
const STEADY_MS = 10_000;
const LONGEST_WAIT_MS = 15_000;
const RENEW_EARLY_MS = 20_000;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Play the first of `streams` that works, until the signal aborts. `onStream` gets it, or null for none. */
export async function keepPlaying({ video, code, streams, signal, onStream }) {
  for (let failures = 0; !signal.aborted; failures++) {
    for (const stream of streams) {
      while ((await play(video, code, stream, signal, onStream)) >= STEADY_MS) failures = 0;
    }
    // With jitter, so that a restarted server does not get all its viewers back at once.
    await sleep(Math.min(500 * 2 ** failures, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2));
  }
}

/** Play one stream until it fails or needs a new token, and return how long its picture moved. */
async function play(video, code, stream, outer, onStream) {
  if (outer.aborted) return 0;
  const { url, auth, protocol } = stream;
  const attempt = new AbortController();
  const { signal } = attempt;
  outer.addEventListener("abort", () => attempt.abort(), { signal });
  signal.addEventListener("abort", () => {
    empty(video);
    onStream(null);
  });
  let firstAt, movedAt, position;
  try {
    const route = `tables/${encodeURIComponent(code)}/video-tokens`;
    const { token, life_seconds: life } = auth === "token" ? await call("POST", route, { url }) : {};
    signal.throwIfAborted();
    const startedAt = performance.now();
    // HLS sends its token with every segment, so it must start again before that ends.
    const renewAt = token && protocol.name === "hls" ? startedAt + life * 1000 - RENEW_EARLY_MS : Infinity;
    const progress = await protocol.connect(video, url, token, signal);
    const endsAt = () => Math.min(renewAt, firstAt ? movedAt + FROZEN_MS : startedAt + START_MS);
    do {
      resume(video);
      await sleep(LOOK_MS);
      const latest = await progress();
      signal.throwIfAborted();
      if (!latest || latest === position) continue;
      [position, movedAt] = [latest, performance.now()];
      if (!firstAt) onStream(stream);
      firstAt ??= movedAt;
    } while (performance.now() < endsAt());
  } catch {
    // Whatever the cause, the remedy is the next try.
  }
  attempt.abort();
  return firstAt ? movedAt - firstAt : 0;
}

/** A browser pauses a <video> for reasons of its own, and may let only a silent one start. */
function resume(video) {
  if (!video.paused) return;
  video.play().catch((error) => {
    if (error.name === "NotAllowedError") video.muted = true;
  });
}

function empty(video) {
  video.srcObject = null;
  video.removeAttribute("src");
  video.load();
}
