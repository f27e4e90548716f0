import { fill, h, setText } from "./dom.js";
import { rangeOf } from "./felt.js";
import { GAMES } from "./games.js";
import { phase } from "./phase.js";
import { roadsView } from "./roads.js";
import { slipAt } from "./slip.js";
import { _ } from "./words.js";

export function lobbyView(live) {
  const tiles = new Map();
  const list = h("ul.tiles");
  const element = h(
    "div.lobby",
    {},
    h("h1", {}, _("Live tables")),
    list,
    h("p.hint", {}, _("No table is open yet.")),
  );
  document.title = `${_("Live tables")} · Cutcard`;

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
    const now = msLeft ? _("Bets open · %(seconds)s", { seconds: Math.ceil(msLeft / 1000) }) : words;
    setText(status, slipAt(table.code).unanswered.length ? _("Sending your bet…") : now);
    status.classList.toggle("open", msLeft > 0);
  }

  function show(latest, type) {
    table = latest;
    const facts = [table.dealer && _("With %(dealer)s", { dealer: table.dealer.name }), rangeOf(table.spots)];
    link.ariaLabel = table.name;
    setText(name, table.name);
    setText(details, facts.filter(Boolean).join(" · "));
    roads.hear(type);
    tick();
  }

  return { element: h("li", {}, link), show, tick };
}
