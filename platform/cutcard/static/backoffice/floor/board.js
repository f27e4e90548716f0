// Keeps the board up to date. It changes only what differs, so clicks, focus and selections survive.

const EVERY_MS = 1000;
const TIMEOUT_MS = 5000;
const board = document.getElementById("board");
const state = document.getElementById("board-state");

function patchChildren(shown, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const old = shown.childNodes[index];
    if (!old) shown.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patchChildren(old, node);
    else old.replaceWith(node);
  });
  while (shown.childNodes.length > wanted.length) shown.lastChild.remove();
}

function showState(live) {
  state.textContent = live ? state.dataset.live : state.dataset.stale;
  state.className = `cc-badge ${live ? "cc-good" : "cc-bad"}`;
  board.classList.toggle("cc-stale", !live);
}

async function refresh() {
  const answer = await fetch(board.dataset.source, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (answer.redirected) return location.reload(); // the session has ended
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = document.createElement("template");
  fresh.innerHTML = await answer.text();
  patchChildren(board, fresh.content);
}

async function refreshForever() {
  for (;;) {
    const next = new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (!document.hidden) await refresh().then(() => showState(true), () => showState(false));
    await next;
  }
}

refreshForever();
