// Keeps the parts of a page that are marked `data-recomputed` up to date, by asking the server for it again.

const TYPING_PAUSE_MS = 300;
const POLL_MS = 1000;
let latest;

async function recompute(options) {
  latest = options;
  const answer = await fetch(location.href, options);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (options !== latest) return;
  for (const part of page.querySelectorAll("[data-recomputed]")) document.getElementById(part.id)?.replaceWith(part);
}

// A form is sent as it is edited. With no reason given, nothing is saved.
for (const form of document.querySelectorAll("form[data-recomputes]")) {
  let timer;
  const send = () => {
    const body = new URLSearchParams(new FormData(form));
    for (const name of ["reason", "key", "shown"]) body.delete(name);
    recompute({ method: "POST", body });
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(send, TYPING_PAUSE_MS);
  });
}

// Work in progress is watched until it ends.
while (document.querySelector("[data-in-progress]")) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (!document.hidden) await recompute({}).catch(() => {});
}
