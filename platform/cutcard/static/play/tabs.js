// Tells this browser's other tabs that something has changed, so that they need not wait for their next read.

function openChannel() {
  try {
    return new BroadcastChannel("cutcard");
  } catch {
    return null; // some browsers block it together with storage
  }
}

const channel = openChannel();

export const tellOtherTabs = () => channel?.postMessage("changed");

export const onOtherTab = (listener) => channel?.addEventListener("message", listener);
