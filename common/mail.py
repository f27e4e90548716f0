"""Sends an email within a deadline."""

import smtplib
from typing import Any

from django.core.mail import get_connection, send_mail
from django.core.mail.backends import smtp

from common import outbound


def send(subject: str, body: str, *, to: str, within_s: float) -> None:
    """Send one message, or raise TimeoutError or what smtplib raises."""

    def exchange(sockets: outbound.Sockets) -> None:
        send_mail(subject, body, None, [to], connection=get_connection(sockets=sockets))

    outbound.call(exchange, within_s=within_s)


class EmailBackend(smtp.EmailBackend):
    """Django's SMTP backend, which tells `sockets` of its connection before the server's greeting."""

    def __init__(self, *, sockets: outbound.Sockets | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.sockets = sockets

    @property
    def connection_class(self) -> Any:
        unused = [self.sockets] if self.sockets else []
        base: Any = smtplib.SMTP_SSL if self.use_ssl else smtplib.SMTP

        class Connection(base):  # type: ignore[misc]
            def getreply(self) -> Any:
                if unused:
                    unused.pop().add(self.sock)
                return super().getreply()

        return Connection
