"""A source's MQTT broker: its address, its certificates and its topic patterns.

No message here quotes a URL, since people type passwords into them.
"""

import ipaddress
import re
import secrets
import ssl
import tempfile
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

TABLE = "{table}"
PORTS = {"mqtt": 1883, "mqtts": 8883}
NOT_A_URL = gettext_lazy("Write it as mqtt://host:1883, or mqtts://host:8883 for TLS.")


class Address(NamedTuple):
    host: str
    port: int
    tls: bool


def new_client_id() -> str:
    """Return a random client id of 23 letters and digits, a form that every broker must accept."""
    return f"cutcard{secrets.token_hex(8)}"


def address(url: str) -> Address:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise ValidationError(NOT_A_URL) from None
    if "@" in parts.netloc:
        raise ValidationError(_("Give the user name and the password in their own fields, not in the URL."))
    extras = parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme not in PORTS or not re.fullmatch(r"[\w.:-]+", host) or port == 0 or extras:
        raise ValidationError(NOT_A_URL)
    return Address(host, port or PORTS[parts.scheme], tls=parts.scheme == "mqtts")


def same_broker(one: str, other: str) -> bool:
    """Tell whether two URLs name the same host and port, however they spell them. DNS is not asked."""
    return _place(one) is not None and _place(one) == _place(other)


@lru_cache(maxsize=1024)
def _place(url: str) -> tuple[str, int] | None:
    try:
        host, port, _ = address(url)
    except ValidationError:
        return None
    host = host.removesuffix(".")
    with suppress(ValueError):
        ip = ipaddress.ip_address(host)
        ip = getattr(ip, "ipv4_mapped", None) or ip
        host = "localhost" if str(ip) in ("127.0.0.1", "::1") else str(ip)
    return host, port


def split_credentials(url: str) -> tuple[str, str, str]:
    """Split `mqtt://user:password@host` into the URL without credentials, the user name and the password."""
    scheme, slashes, rest = url.strip().partition("://")
    credentials, _, place = rest.rpartition("@")
    username, _, password = credentials.partition(":")
    return f"{scheme}{slashes}{place}", unquote(username), unquote(password)


def tls_context(authority: str, certificate: str = "", key: str = "") -> ssl.SSLContext:
    """Return a TLS context that trusts only the given authority, or the system's if none is given.

    It judges a broker in the same way on every Python. From 3.13 the default refuses an authority that
    lacks some extensions, as most home-made ones do, and before 3.13 it refuses an intermediate one.
    """
    context = ssl.create_default_context(cadata=authority or None)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if certificate:
        # `ssl` reads a key only from a file. This one is for its owner alone, and is deleted at once.
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(f"{certificate}\n{key}\n".encode())
            context.load_cert_chain(file.name, password="")  # or OpenSSL would ask for one at the terminal
    return context


def validate_url(url: str) -> None:
    address(url)


def validate_authority(authority: str) -> None:
    if "PRIVATE KEY" in authority:
        raise ValidationError(
            _("This holds a private key. Give only certificates here: staff can read them.")
        )
    try:
        tls_context(authority)
    except (ssl.SSLError, TypeError):
        raise ValidationError(
            _("Give a certificate in PEM form, from -----BEGIN CERTIFICATE-----.")
        ) from None


def validate_certificate(certificate: str) -> None:
    validate_authority(certificate)


def validate_identity(certificate: str, key: str) -> None:
    """Check that a client certificate and its key are a pair, or that neither is given."""
    if key and not certificate:
        raise ValidationError({"mqtt_certificate": _("A client key needs its certificate.")})
    if certificate:
        try:
            tls_context("", certificate, key)
        except ssl.SSLError:
            message = _("Give the certificate's own private key, in PEM form and with no passphrase.")
            raise ValidationError({"mqtt_key": message}) from None


def validate_pattern(pattern: str) -> None:
    if pattern.split("/").count(TABLE) != 1:
        raise ValidationError(_("{table} must stand once, as a whole level: blackjack/{table}/round/final."))
    if re.search(r"[+#{}]|^\$", pattern.replace(TABLE, "table", 1)) or not pattern.isprintable():
        raise ValidationError(_("A pattern has no + or #, no other braces, and does not begin with $."))


def topic(pattern: str, table: str) -> str:
    return pattern.replace(TABLE, table)


def table_in(topic: str, pattern: str) -> str | None:
    """Return the part of the topic that matches {table}, or None if the topic does not fit the pattern."""
    found = re.fullmatch("([^/]*)".join(map(re.escape, pattern.split(TABLE))), topic)
    return found[1] if found else None


def overlap(one: str, other: str) -> bool:
    """Tell whether some topic fits both patterns."""
    ours, theirs = one.split("/"), other.split("/")
    return len(ours) == len(theirs) and all(
        a == b or TABLE in (a, b) for a, b in zip(ours, theirs, strict=True)
    )
