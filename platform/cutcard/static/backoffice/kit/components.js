// Behaviour of the back office's shared components, switched on by data attributes.

document.addEventListener("DOMContentLoaded", () => {
  // Reloading a page that has just made a secret must not make another.
  const once = document.querySelector("[data-shown-once]");
  if (once) history.replaceState(null, "", once.dataset.shownOnce);
});

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    if (!navigator.clipboard) return; // plain HTTP has none, so the text is only selected
    await navigator.clipboard.writeText(source.innerText);
    target.textContent = "Copied";
  }
});
