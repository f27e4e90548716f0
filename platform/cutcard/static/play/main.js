// Takes the token from the launch URL, and shows the lobby or the table that the fragment names.

import { session } from "./api.js";
import { cardElement } from "./cards.js";
import { byId, fill, toast } from "./dom.js";
import { showHistory } from "./history.js";
import { showLimits } from "./limits.js";
import { Live } from "./live.js";
import { lobbyView } from "./lobby.js";
import { tableView } from "./table.js";
import { me, money, refreshBalance, sum } from "./wallet.js";

const TICK_MS = 100;
const fragment = () => new URLSearchParams(location.hash.slice(1));

/** Move the token from the URL to this tab's storage, so that a copied link lacks it, and return it. */
function takeToken() {
  const launch = fragment();
  if (launch.has("token")) {
    sessionStorage.setItem("token", launch.get("token"));
    launch.delete("token");
    history.replaceState(null, "", `#${launch}`);
  }
  return /^[\w-]+$/.exec(sessionStorage.getItem("token") ?? "")?.[0];
}

function showGate({ ended }) {
  sessionStorage.removeItem("token");
  document.querySelector("dialog")?.close();
  fill(document.querySelector(".fan"), ["9D", "KS", "AH"].map(cardElement));
  for (const id of ["view", "account", "offline"]) byId(id).hidden = true;
  byId("gate").hidden = false;
  byId("ended").hidden = !ended;
}

function play() {
  let view;
  const live = new Live({
    onTable: (table, type) => view.onTable(table, type),
    onConnection(isUp) {
      byId("offline").hidden = isUp;
      view.onConnection?.(isUp);
      if (isUp) refreshBalance();
    },
    onMessage({ type, data, code, table }) {
      if (type === "bets.settled" || type === "balance") refreshBalance();
      if (type === "bets.settled" && !view.onSettled?.(data.round)) {
        toast(`Your bets on an earlier round now return ${money(sum(data.bets, "returned"))}. See History.`);
      }
      if (code === "NOT_FOUND") view.onGone?.(table);
      if (code === "NOT_FOUND" && table && table === fragment().get("table")) {
        toast("That table is not open.", "bad");
        location.replace("#");
      }
    },
  });

  function route() {
    const code = fragment().get("table");
    view = code ? tableView(live) : lobbyView(live);
    fill(byId("view"), view.element).focus({ preventScroll: true });
    scrollTo(0, 0);
    live.follow(code);
  }

  route();
  setInterval(() => view.tick(), TICK_MS);
  addEventListener("hashchange", route);
  // The player may have spent or added money at their casino meanwhile.
  addEventListener("focus", () => byId("gate").hidden && refreshBalance());
  addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (isPlain && !document.querySelector("dialog")) view.onKey?.(event.key);
  });
  byId("history").onclick = showHistory;
  byId("limits").onclick = showLimits;
  byId("account").hidden = false;
}

// A launch into a tab that already shows this page changes only the fragment.
addEventListener("hashchange", () => fragment().has("token") && location.reload());
session.onEnded = () => showGate({ ended: true });
session.token = takeToken();
if (!session.token) showGate({ ended: false });
else await refreshBalance();
if (me.currency) play();
