// Lists the table page's messages. Any page can post to this one, so it checks where each came from.

const frame = document.querySelector("iframe");

addEventListener("message", ({ origin, source, data }) => {
  if (origin !== new URL(frame.src).origin || source !== frame.contentWindow) return;
  const line = Object.assign(document.createElement("li"), { textContent: JSON.stringify(data) });
  document.getElementById("messages").prepend(line);
});
