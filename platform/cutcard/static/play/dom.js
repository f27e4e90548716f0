import { _, language, pgettext } from "./words.js";

/** Create an element: `h("p.note", {hidden: true}, "text", child)`. Text is never parsed as HTML. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Set an element's text only if it has changed, so that a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const byId = (id) => document.getElementById(id);

export function toast(text, tone = "") {
  const note = h(`p.toast.${tone}`, {}, text);
  document.querySelector(".toast")?.remove();
  byId("toasts").prepend(note);
  setTimeout(() => note.remove(), 5000);
}

/** Open a modal sheet, and return the element for its contents. */
export function sheet(title) {
  const body = h("div.sheet-body", {}, h("p.hint", {}, _("Loading…")));
  const close = h("button.quiet", { onclick: () => dialog.close() }, pgettext("a sheet", "Close"));
  const heading = h("header", {}, h("h2", {}, title), close);
  const dialog = h("dialog.sheet", { ariaLabel: title, onclose: () => dialog.remove() }, heading, body);
  document.body.append(dialog);
  dialog.showModal();
  return body;
}

export const when = (time) =>
  new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

/** Join items as the language does: "1, 2, and 3". */
export const listed = (items) => new Intl.ListFormat(language).format(items.map(String));
