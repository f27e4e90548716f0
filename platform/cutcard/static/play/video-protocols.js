// The two ways to get a stream into a <video>: WHEP over the browser's WebRTC, and the browser's own HLS.
// Each connects until its signal aborts, and returns a function whose value changes while the picture moves.

const TIMEOUT_MS = 8000;

const HLS_TYPE = "application/vnd.apple.mpegurl";

/** The protocols that this browser plays, the one with the least delay first. */
export const PROTOCOLS = [
  { name: "whep", directive: "connect-src", connect: whep, works: "RTCPeerConnection" in window },
  { name: "hls", directive: "media-src", connect: hls, works: new Audio().canPlayType(HLS_TYPE) },
].filter((protocol) => protocol.works);

async function whep(video, url, token, signal) {
  const ask = (address, request, headers = {}) =>
    fetch(address, {
      ...request,
      headers: token ? { ...headers, Authorization: `Bearer ${token}` } : headers,
      credentials: "omit",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  const peer = new RTCPeerConnection();
  const receivers = ["video", "audio"].map(
    (kind) => peer.addTransceiver(kind, { direction: "recvonly" }).receiver,
  );
  let session;

  async function hangUp() {
    // The server is told first. If it saw the connection close, there would be no session left to delete.
    if (session) await ask(session, { method: "DELETE", keepalive: true }).catch(() => {});
    peer.close();
  }

  try {
    // The offer has no candidates: the server learns this device's address from its first packet.
    const offer = await peer.createOffer();
    // The signal does not cancel this request, because only its response says which session to delete.
    const response = await ask(
      url,
      { method: "POST", body: offer.sdp },
      { "Content-Type": "application/sdp" },
    );
    if (!response.ok) throw new Error(`The WHEP server answered ${response.status}.`);
    const path = response.headers.get("Location");
    session = path && new URL(path, response.url);
    await peer.setLocalDescription(offer);
    await peer.setRemoteDescription({ type: "answer", sdp: await response.text() });
    signal.throwIfAborted();
  } catch (error) {
    hangUp();
    throw error;
  }
  signal.addEventListener("abort", hangUp);
  video.srcObject = new MediaStream(receivers.map((receiver) => receiver.track));

  // A <video>'s own time goes on while a WebRTC picture is frozen, so the frames are counted.
  return async () =>
    [...(await receivers[0].getStats()).values()].find((s) => s.framesDecoded)?.framesDecoded;
}

function hls(video, url, token) {
  const address = new URL(url);
  // A <video> can send no header. The rest of the query is left as it is, since it may be signed.
  if (token) address.search += `${address.search ? "&" : ""}jwt=${token}`;
  video.src = address;
  return () => {
    if (video.error) throw new Error(video.error.message);
    return video.currentTime;
  };
}
