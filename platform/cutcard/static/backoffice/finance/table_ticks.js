// Filters an operator's list of tables. A table that is filtered out keeps its tick, and is still sent.

const filter = document.getElementById("table-filter");
const rows = [...document.querySelectorAll("#table-ticks label")];

function show() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  const shown = rows.filter((row) => !row.hidden).length;
  const ticked = rows.filter((row) => row.control.checked).length;
  const counts = { ticked, shown, all: rows.length };
  const status = document.getElementById("table-count");
  status.textContent = status.dataset.text.replace(/\{(\w+)\}/g, (_, name) => counts[name]);
}

if (filter) {
  filter.form.addEventListener("input", show);
  filter.addEventListener("keydown", (event) => {
    if (event.key === "Enter") event.preventDefault(); // or it would save the form
  });
  for (const button of document.querySelectorAll("[data-tick]")) {
    button.addEventListener("click", () => {
      for (const row of rows) if (!row.hidden) row.control.checked = button.dataset.tick === "on";
      show();
    });
  }
  addEventListener("pageshow", () => setTimeout(show)); // after Back has put the ticks back
}
