// Recalculates the house edges as the settings are edited. With no reason given, nothing is saved.

const form = document.getElementById("settings");
let latest;

form.addEventListener("change", async () => {
  const body = (latest = new URLSearchParams(new FormData(form)));
  for (const name of ["reason", "key", "shown"]) body.delete(name);
  const answer = await fetch(location.href, { method: "POST", body });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (body !== latest) return;
  for (const part of page.querySelectorAll("[data-recomputed]")) document.getElementById(part.id).replaceWith(part);
});
