// What the page keeps across a reload: the token and the language. In a frame, storage may be blocked, so both
// are kept in the history entry too.

import { byId } from "./dom.js";
import { isFramed } from "./parent.js";
import { language } from "./words.js";

const kept = { ...history.state };

export const fragment = () => new URLSearchParams(location.hash.slice(1));

/** Use the browser's storage, where it is allowed. Even naming it throws where it is not. */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** A page's frames share one session storage, and may have different players. So only a tab uses it. */
const inTab = (use) => (isFramed ? null : ifAllowed(use));

const keep = (url) => history.replaceState(kept, "", url);

/** Take the token out of the URL, so that a copied link lacks it, and return it. */
export function takeToken() {
  const launch = fragment();
  kept.token = launch.get("token") ?? inTab(() => sessionStorage.getItem("token")) ?? kept.token ?? "";
  inTab(() => sessionStorage.setItem("token", kept.token));
  launch.delete("token");
  keep(`#${launch}`);
  return /^[\w-]+$/.exec(kept.token)?.[0];
}

export function forgetToken() {
  kept.token = "";
  inTab(() => sessionStorage.removeItem("token"));
  keep();
}

/** Call `onMove` whenever the fragment names another screen. */
export function followLinks(onMove) {
  addEventListener("hashchange", () => {
    if (fragment().has("token")) return; // the page is about to reload
    keep();
    onMove();
  });
  // A frame shares its parent's history, so each new entry would cost the player a press of Back.
  addEventListener("click", (event) => {
    const link = isFramed && event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    location.replace(link.href);
  });
}

/** Offer the languages. Return true if the page is reloading, in one that the person chose before. */
export function offerLanguages() {
  const chooser = byId("language");
  chooser.onchange = () => {
    kept.language = chooser.value;
    ifAllowed(() => localStorage.setItem("language", chooser.value));
    reloadIn(chooser.value);
  };
  const chosen = kept.language ?? ifAllowed(() => localStorage.getItem("language"));
  const isOther = chosen !== language && [...chooser.options].some(({ value }) => value === chosen);
  if (isOther) reloadIn(chosen);
  return isOther;
}

function reloadIn(code) {
  const url = new URL(location);
  url.searchParams.set("language", code);
  keep(url);
  location.reload();
}
