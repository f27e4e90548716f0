// Takes the token from the launch URL, and shows the lobby or the table that the fragment names.

import { followLinks, forgetToken, fragment, offerLanguages, takeToken } from "./address.js";
import { session } from "./api.js";
import { cardElement } from "./cards.js";
import { byId, fill, toast } from "./dom.js";
import { showHistory } from "./history.js";
import { showLimits } from "./limits.js";
import { Live } from "./live.js";
import { lobbyView } from "./lobby.js";
import { announceCorrections, announceResult } from "./news.js";
import { exit, tellParent } from "./parent.js";
import { realityCheck } from "./reality-check.js";
import { askSession, refreshSession, showSession, standing } from "./session.js";
import { tableView } from "./table.js";
import { onOtherTab } from "./tabs.js";
import { me, refreshBalance } from "./wallet.js";
import { _ } from "./words.js";

const TICK_MS = 100;
const REFRESH_MS = 15_000;

const playing = new AbortController();
const { signal } = playing;

/** Stop for good, and show the gate. */
function close({ ended }) {
  playing.abort();
  forgetToken();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(document.querySelector(".fan"), ["9D", "KS", "AH"].map(cardElement));
  for (const id of ["view", "figures", "account", "offline", "barred"]) byId(id).hidden = true;
  fill(byId("view"));
  fill(byId("toasts"));
  byId("gate").hidden = false;
  byId("ended").hidden = !ended;
}

function leave() {
  exit(standing.return_url);
  close({ ended: true });
}

function every(ms, action) {
  const timer = setInterval(action, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
}

function play() {
  let view;
  const live = new Live({
    onTable: (table, type) => view.onTable(table, type),
    onConnection(isUp) {
      byId("offline").hidden = isUp;
      view.onConnection?.(isUp);
      if (isUp) refresh();
    },
    onMessage({ type, data, code, table }) {
      if (type === "bets.settled") refresh();
      if (type === "balance") refreshBalance();
      if (type === "bets.settled" && !view.onSettled?.(data.round)) announceResult(data.round);
      if (code === "NOT_FOUND") view.onGone?.(table);
      if (code === "NOT_FOUND" && table && table === fragment().get("table")) {
        toast(_("That table is not open."), "bad");
        location.replace("#");
      }
    },
  });
  const showCheck = realityCheck({ showHistory, leave });

  function route() {
    if (signal.aborted) return;
    const code = fragment().get("table");
    view = code ? tableView(live) : lobbyView(live);
    fill(byId("view"), view.element).focus({ preventScroll: true });
    scrollTo(0, 0);
    live.follow(code);
  }

  /** A hidden tab does not read the session, since a read keeps it going. */
  function refreshSessionIfInView() {
    if (!document.hidden && !signal.aborted) refreshSession();
  }

  function refresh() {
    if (signal.aborted) return;
    refreshBalance();
    refreshSessionIfInView();
    announceCorrections();
  }

  function onKey(event) {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (isPlain && !document.querySelector("dialog")) view.onKey?.(event.key);
  }

  route();
  followLinks(route);
  every(TICK_MS, () => {
    view.tick();
    showSession();
    showCheck();
  });
  every(REFRESH_MS, refreshSessionIfInView);
  onOtherTab(refreshSessionIfInView);
  session.onBarred = refreshSession;
  // The player may have spent or added money at their casino meanwhile.
  addEventListener("focus", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", () => live.close());
}

function showBar() {
  for (const [id, url] of Object.entries({ back: standing.return_url, cashier: standing.cashier_url })) {
    if (url) Object.assign(byId(id), { href: url, hidden: false });
  }
  byId("back").onclick = (event) => {
    event.preventDefault();
    exit(standing.return_url);
  };
  byId("history").onclick = () => showHistory();
  byId("limits").onclick = showLimits;
  showSession();
  byId("account").hidden = byId("figures").hidden = false;
}

async function start() {
  session.token = takeToken();
  if (offerLanguages()) return;
  if (!session.token) return close({ ended: false });
  await askSession("GET", "me/session").catch(session.onEnded);
  if (signal.aborted) return;
  // Anyone can edit a fragment. Only the token's own operator may frame its player, or hear of their balance.
  const { site } = document.body.dataset;
  if (site && site !== standing.site) return close({ ended: false });
  await refreshBalance();
  if (!me.currency) return;
  showBar();
  play();
}

// A launch into a tab that already shows this page changes only the fragment.
addEventListener("hashchange", () => fragment().has("token") && location.reload());
session.onEnded = () => {
  if (signal.aborted) return;
  tellParent("token_ended");
  close({ ended: true });
};
await start();
