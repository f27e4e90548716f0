// What the page's content security policy lets it load from studios. See web/media_policy.py.

import { standing } from "./session.js";

const ASK_AGAIN_MS = 30_000;

const policy = document.querySelector("meta[name=media-policy]").content;

function originOf(url) {
  try {
    return new URL(url).origin;
  } catch {
    return null;
  }
}

/** Tell whether a policy, this page's unless another is given, names a URL's origin under a directive. */
export function allows(directive, url, text = policy) {
  const rules = text.split(";").map((rule) => rule.trim().split(/\s+/));
  return rules.some(([name, ...origins]) => name === directive && origins.includes(originOf(url)));
}

/**
 * A loaded page's policy cannot be widened, so a studio's new origin takes a reload. `need` is told what the
 * table would load, as `[directive, url]` pairs, and `tick` reloads as soon as nothing would be lost.
 */
export function policyKeeper(isIdle, signal) {
  const isQuiet = () => isIdle() && !document.querySelector("dialog[open], .news, .toast");
  let [code, blocked, askAt] = ["", [], 0];

  function need(tableCode, wanted) {
    const latest = wanted.filter(([directive, url]) => originOf(url) && !allows(directive, url));
    if (String(latest) !== String(blocked)) askAt = 0;
    [code, blocked] = [tableCode, latest];
  }

  async function tick() {
    if (!blocked.length || performance.now() < askAt || !isQuiet()) return;
    askAt = performance.now() + ASK_AGAIN_MS;
    const address = new URL(location);
    address.searchParams.set("media", code);
    address.searchParams.set("site", standing.site); // a link that names no operator lacks its private tables
    // Asking first means that a reload never lands on an error, and never repeats in vain.
    const response = await fetch(address, { method: "HEAD", cache: "no-store", signal }).catch(() => null);
    const fresh = (response?.ok && response.headers.get("Content-Security-Policy")) || "";
    if (signal.aborted || !blocked.some(([directive, url]) => allows(directive, url, fresh))) return;
    if (isQuiet()) reloadAt(address);
    else askAt = 0;
  }

  return { need, tick };
}

function reloadAt(address) {
  document.body.inert = true; // or a chip could be staged while the new page is on its way
  history.replaceState(history.state, "", address);
  location.reload();
}
