import { fill, h, setText } from "./dom.js";
import { GAMES } from "./games.js";
import { phase } from "./phase.js";
import { roadsView } from "./roads.js";
import { brief } from "./wallet.js";

export function lobbyView(live) {
  const tiles = new Map();
  const list = h("ul.tiles");
  const element = h(
    "div.lobby",
    {},
    h("h1", {}, "Live tables"),
    list,
    h("p.hint", {}, "No table is open yet."),
  );
  document.title = "Live tables · Cutcard";

  return {
    element,
    onTable(table, type) {
      if (!(table.game in GAMES)) return;
      if (!tiles.has(table.code)) {
        tiles.set(table.code, tile(table, live));
        const after = [...tiles.keys()].sort().find((code) => code > table.code);
        list.insertBefore(tiles.get(table.code).element, tiles.get(after)?.element ?? null);
      }
      tiles.get(table.code).show(table, type);
    },
    onGone(code) {
      tiles.get(code)?.element.remove();
      tiles.delete(code);
    },
    onConnection(isUp) {
      if (!isUp) return;
      tiles.clear(); // a table may have been removed while we were disconnected
      fill(list);
    },
    tick: () => tiles.forEach((each) => each.tick()),
  };
}

function tile(table, live) {
  const roads = roadsView(table, { brief: true });
  const [name, details, status] = [h("h2"), h("p"), h("span.pill")];
  const top = h(
    `div.tile-top.${table.game}`,
    {},
    h("small", {}, GAMES[table.game].name),
    name,
    details,
    status,
  );
  const link = h("a.tile", { href: `#table=${encodeURIComponent(table.code)}` }, top, roads.element);

  function tick() {
    const { msLeft, words } = phase(table, live);
    setText(status, msLeft ? `Bets open · ${Math.ceil(msLeft / 1000)}` : words);
    status.classList.toggle("open", msLeft > 0);
  }

  function show(latest, type) {
    table = latest;
    const [least, most] = [
      Math.min(...table.spots.map((s) => s.min)),
      Math.max(...table.spots.map((s) => s.max)),
    ];
    const facts = [
      table.dealer && `With ${table.dealer.name}`,
      table.spots.length && `${brief(least)} to ${brief(most)}`,
    ];
    link.ariaLabel = table.name;
    setText(name, table.name);
    setText(details, facts.filter(Boolean).join(" · "));
    roads.hear(type);
    tick();
  }

  return { element: h("li", {}, link), show, tick };
}
