"""The argument that `checkwallet` and `referencewallet` share."""

import base64
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress

#: Standard Webhooks allows no shorter key.
MIN_KEY_BYTES = 24


def add_secret(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--secret", required=True, type=_secret, help="the signing secret, which begins with whsec_"
    )


def _secret(text: str) -> str:
    """Check a signing secret. The message does not quote it, as it may be a real one with a slip in it."""
    prefix, _, key = text.strip().partition("_")
    with suppress(ValueError):
        if prefix == "whsec" and len(base64.b64decode(key, validate=True)) >= MIN_KEY_BYTES:
            return text.strip()
    raise ArgumentTypeError(
        f"must be whsec_ and then {MIN_KEY_BYTES} or more bytes in base64, with any = at its end"
    )
