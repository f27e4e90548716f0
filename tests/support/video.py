"""A real MediaMTX on loopback, configured as docs/video.md says, and an ffmpeg that feeds it."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import manual
from tests.support.servers import Process, Server, find_program, free_port, wait_for

INSTALL = "apt-get install ffmpeg, and micromamba install -c conda-forge mediamtx"
#: As small as a picture can usefully be, with a key frame twice a second, so that a viewer soon has one.
TINY = "testsrc2=size=160x90:rate=10"
ENCODING = "-c:v libx264 -preset ultrafast -profile:v baseline -pix_fmt yuv420p -g 5 -c:a libopus -b:a 16k"
FRAMES = "document.querySelector('video')?.getVideoPlaybackQuality().totalVideoFrames"


def free_udp_port():
    """`free_port` will not do, because it holds the UDP port of its number."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Encoder(Process):
    """Sends a short clip over and over, so that only two seconds are ever encoded."""

    programs = ("ffmpeg",)

    def __init__(self, url, picture):
        super().__init__()
        self.url, self.ffmpeg = url, [find_program("ffmpeg"), "-loglevel", "error"]
        inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=sample_rate=48000"]
        encode = [*self.ffmpeg, *inputs, "-t", "2", *ENCODING.split(), self.folder / "clip.mp4"]
        subprocess.run(encode, check=True, stdin=subprocess.DEVNULL)

    def command(self):
        loop = ["-re", "-stream_loop", -1, "-i", "clip.mp4"]
        return [*self.ffmpeg, *loop, "-c", "copy", "-f", "mpegts", f"{self.url}?pkt_size=1316"]


class MediaMTX(Server):
    """Serves the path B1. `whep` and `hls` are its entries for a table's `video` list."""

    programs = ("mediamtx",)

    def __init__(self, jwks_url):
        super().__init__()
        hls, self.input = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_udp_port()}"
        self.whep = {"protocol": "whep", "auth": "token", "url": f"http://127.0.0.1:{self.port}/B1/whep"}
        self.hls = {"protocol": "hls", "auth": "token", "url": f"http://{hls}/B1/index.m3u8"}
        [config] = manual.blocks("video.md", "yaml")
        for documented, ours in {
            "https://cutcard.example/ingest/v1/video/keys/1": jwks_url,
            "127.0.0.1:8889": f"127.0.0.1:{self.port}",
            "127.0.0.1:8888": hls,
            "127.0.0.1:9000": self.input,
            "203.0.113.7:8189": f"127.0.0.1:{free_udp_port()}",
            "203.0.113.7": "127.0.0.1",
        }.items():
            assert documented in config
            config = config.replace(documented, ours)
        (self.folder / "mediamtx.yml").write_text(config)

    def command(self):
        return [find_program("mediamtx"), "mediamtx.yml"]

    def ready(self):
        return super().ready() and "stream is available" in self.log


@contextmanager
def streaming(casino, picture=TINY):
    """Yield a live MediaMTX that trusts the casino's studio. `picture` is an ffmpeg filter graph."""
    if missing := MediaMTX.missing() + Encoder.missing():
        pytest.skip(f"{', '.join(missing)} not found. To install: {INSTALL}")
    keys = casino.http.get("/ingest/v1/video", headers={"Authorization": f"Bearer {casino.source_token}"})
    server = MediaMTX(casino.installation.web.url + keys.json()["jwksPath"])
    with Encoder(f"udp://{server.input}", picture) as server.encoder, server:
        yield server
        print(server.log)  # which pytest shows if the test failed


@pytest.fixture
def stream_video(browser):
    """`media = stream_video(casino)`, then `casino.announce("B1", video=[media.whep])`."""
    with ExitStack() as stack:
        yield lambda casino, **options: stack.enter_context(streaming(casino, **options))
        for context in browser.contexts:
            context.close()  # before the servers go, or its pages would log errors


def frames_advance(page):
    """Wait until the video of a page, or of a frame, has shown three more frames."""
    page.locator(".video[data-state=playing]").wait_for()
    count = page.evaluate(FRAMES)
    wait_for(lambda: page.evaluate(FRAMES) >= count + 3, timeout_s=30)
