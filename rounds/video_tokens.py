"""Signed tokens that let one viewer read one stream, and the public keys that media servers check them with.

A stream's URL is only a studio's word, and could be another studio's. So each source has a key of its own,
and a token opens nothing but the servers that trust that source's key.
"""

import re
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from django.utils.crypto import salted_hmac
from jwt.algorithms import ECAlgorithm
from msgspec import Struct

from common.times import iso_time
from rounds.models import Stream
from tables.external_urls import origin_of
from tables.models import Table

ALGORITHM = "ES256"
#: A server checks a WHEP token once, on connecting, but an HLS token with every segment.
LIFE, HLS_LIFE = timedelta(minutes=1), timedelta(minutes=10)
#: A MediaMTX path in a URL's path. MediaMTX reads an empty one as every path, and one that starts with `~`
#: as a regular expression, so neither matches.
_NAME = r"[A-Za-z0-9_-][A-Za-z0-9_.-]*"
MEDIAMTX_PATH = re.compile(rf"/({_NAME}(?:/{_NAME})*)/(?:whep|{_NAME}\.m3u8)")


class VideoToken(Struct):
    token: str
    expires_at: str
    life_seconds: int


def issue(table: Table, url: str, *, player_id: int, now: datetime) -> VideoToken | None:
    """Return a token for the table's stream at this URL, or None if it has none there that takes a token."""
    # One query reads both, so that a table which is being rebound cannot pair one's list with another's key.
    streams = Stream.objects.filter(source_table__table=table).values_list("source_table__source", "video")
    source_id, video = streams.first() or (0, [])
    protocols = {feed["protocol"] for feed in video if feed["auth"] == "token" and feed.get("url") == url}
    if not (protocols and (origin := origin_of(url))):
        return None
    life = HLS_LIFE if "hls" in protocols else LIFE
    path = MEDIAMTX_PATH.fullmatch(urlsplit(url).path)
    claims = {
        "aud": origin,
        "sub": _digest("viewer", source_id, player_id).hex()[:32],
        "exp": now + life,
        "stream": url,
        "mediamtx_permissions": [{"action": "read", "path": path[1]}] if path else [],
    }
    token = jwt.encode(claims, _private_key(source_id), ALGORITHM, headers={"kid": _key_id(source_id)})
    return VideoToken(token, iso_time(now + life), life.seconds)


def key_set(source_id: int) -> dict[str, object]:
    """Return the JWK Set that checks a source's tokens. It needs no database, and holds no secret."""
    key = ECAlgorithm.to_jwk(_private_key(source_id).public_key(), as_dict=True)
    return {"keys": [key | {"kid": _key_id(source_id), "alg": ALGORITHM, "use": "sig"}]}


def _private_key(source_id: int) -> ec.EllipticCurvePrivateKey:
    # 255 bits, plus one, is never zero and always under the order of the curve.
    number = int.from_bytes(_digest("key", source_id)) // 2 + 1
    return ec.derive_private_key(number, ec.SECP256R1())


def _key_id(source_id: int) -> str:
    return _digest("key id", source_id).hex()[:16]


def _digest(purpose: str, *ids: int) -> bytes:
    return salted_hmac(f"cutcard.video.{purpose}", repr(ids), algorithm="sha256").digest()
