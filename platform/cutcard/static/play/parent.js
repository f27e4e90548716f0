// Messages to the operator's page that frames this one. See docs/operators.md.

const EXIT_WAIT_MS = 300;

const origins = document.body.dataset.origins.split(" ").filter(Boolean);

export const isFramed = parent !== window;

export function tellParent(type, fields) {
  if (!isFramed) return;
  // Not every browser says who the parent is. Each delivers a message only if it names the parent's origin.
  const known = location.ancestorOrigins?.[0];
  for (const origin of origins.includes(known) ? [known] : origins) {
    parent.postMessage({ type: `cutcard.${type}`, ...fields }, origin);
  }
}

/** Tell the parent that the player is leaving, and take the whole tab to the operator's URL, if there is one. */
export function exit(url) {
  tellParent("exit");
  // A message is lost if its page is replaced first.
  if (url) setTimeout(() => (top.location.href = url), isFramed ? EXIT_WAIT_MS : 0);
}
