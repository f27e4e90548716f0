// Behaviour of the back office's shared components, switched on by data attributes.

const DOUBLE_CLICK_MS = 3000;
const SLOW_MS = 700;
const DOWNLOAD_MS = 10000;

document.addEventListener("DOMContentLoaded", () => {
  // Back fetches the page again and puts back what was typed, so the form must also get back its key and
  // what it showed. Otherwise the server would take it for a new form.
  const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const kept = (cameBack && history.state?.kept) || {};
  for (const input of document.querySelectorAll("[data-kept]")) {
    input.value = kept[`${input.form.getAttribute("action")} ${input.name}`] ??= input.value;
  }
  // The answer to a post names its own address, so that a reload does not send the form again.
  history.replaceState({ kept }, "", document.querySelector("[data-address]")?.dataset.address);
});

// The theme's scrollbars start after this, and would name themselves in English.
document.addEventListener("DOMContentLoaded", () => {
  const label = document.querySelector("[data-scroll-label]")?.dataset.scrollLabel;
  for (const area of label ? document.querySelectorAll("[data-simplebar]") : []) {
    area.dataset.simplebarAriaLabel = label;
  }
});

// A second click would cancel the first one's answer, and any cookie that comes with it.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", () => (sentAt = -Infinity));

document.addEventListener("click", async ({ target }) => {
  if ("print" in target.dataset) print();
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    if (!navigator.clipboard) return; // plain HTTP has none, so the text is only selected
    await navigator.clipboard.writeText(source.innerText);
    target.textContent = target.dataset.copied;
  }
});

// Say so while the next page is slow to come. A page never learns when a download has begun, so that has a limit.
let workingTimers = [];
function showWorking(isShown) {
  const notice = document.querySelector("[data-working]");
  if (notice) notice.hidden = !isShown;
}
function stopWorking() {
  workingTimers.forEach(clearTimeout);
  showWorking(false);
}
function startWorking(event, address) {
  stopWorking();
  workingTimers = [setTimeout(() => showWorking(!event.defaultPrevented), SLOW_MS)];
  if (new URL(address, location).searchParams.has("format")) workingTimers.push(setTimeout(stopWorking, DOWNLOAD_MS));
}
document.addEventListener("submit", (event) => {
  if (event.target.method === "get") startWorking(event, event.submitter?.name === "format" ? "?format" : "?");
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target], [download])");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (link?.origin === location.origin && !link.href.includes("#") && !opensElsewhere) startWorking(event, link.href);
});
addEventListener("pageshow", stopWorking);
addEventListener("keydown", ({ key }) => key === "Escape" && stopWorking());
