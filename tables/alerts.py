"""Sends alerts to their channels, at least once and in order."""

import hmac
import html
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

import httpx
import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from common import mail, outbound
from common.encryption import UnreadableSecret, reveal
from common.errors import Refusal
from common.phrases import columns
from common.times import iso_time
from tables import outbound_pause, phrases
from tables.models import Alert, AlertChannel
from tables.staff_log import Act

logger = logging.getLogger(__name__)

#: A task starts no new alert after this long, so that the channels take turns.
SEND_FOR = timedelta(seconds=2)
#: If a worker dies while sending, another takes over after this long. The task's time limit is shorter.
LEASE = timedelta(minutes=1)
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=10), timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(hours=24)
NO_MAIL_SERVER = phrases.NO_MAIL_SERVER()


@transaction.atomic
def add_channel(channel: AlertChannel, *, act: Act) -> None:
    if twin := next(
        (other for other in AlertChannel.objects.all() if other.recipient == channel.recipient), None
    ):
        raise Refusal(
            "CHANNEL_EXISTS",
            _("%(twin)s is already a channel. To change it, remove it first.") % {"twin": twin},
        )
    channel.next_try_at = act.now
    channel.save()
    act.log("add alert channel", channel, after=_topics(channel))


@transaction.atomic
def remove_channel(channel: AlertChannel, *, act: Act) -> None:
    act.log("remove alert channel", channel, before=_topics(channel))
    channel.delete()


def send_test(channel: AlertChannel, *, act: Act, path: str) -> None:
    """Send a test alert now, and record how it went. If it went well, waiting alerts are due at once."""
    if outbound_pause.is_paused():
        raise Refusal("NOT_SENT", phrases.OUTBOUND_PAUSED())
    act.log("test alert channel", channel)
    text = f"A test alert, sent by {act.by}"
    alert = Alert(key=f"test-{iso_time(act.now)}", type="test", code="TEST", text=text, path=path, at=act.now)
    try:
        _send(channel, alert)
    except Refusal as refusal:
        AlertChannel.objects.filter(pk=channel.pk).update(
            failures=F("failures") + 1, **columns("error", refusal.text)
        )
        raise
    AlertChannel.objects.filter(pk=channel.pk).update(
        sent_at=act.now, failures=0, next_try_at=act.now, **columns("error", "")
    )


def deliver(clock: Callable[[], datetime]) -> None:
    """Send the waiting alerts of each channel that is due, and delete those that are over a day old."""
    started = clock()
    if outbound_pause.is_paused():
        return
    too_old = started - GIVE_UP_AFTER
    hopeless = Alert.objects.filter(at__lt=too_old).exclude(channel__unreadable_at__gte=too_old)
    if outbound_pause.has_run_since(too_old) and (given_up := hopeless.delete()[0]):
        logger.error("Gave up on %d alerts that could not be sent for a day", given_up)
    due = AlertChannel.objects.filter(next_try_at__lte=started, waiting__isnull=False).distinct()
    for channel in due.order_by("next_try_at"):
        if clock() - started >= SEND_FOR:
            return
        not_leased = AlertChannel.objects.filter(pk=channel.pk, next_try_at=channel.next_try_at)
        if not_leased.update(next_try_at=clock() + LEASE):
            _send_waiting(channel, clock, until=started + SEND_FOR)


def _send_waiting(channel: AlertChannel, clock: Callable[[], datetime], *, until: datetime) -> None:
    while alert := channel.waiting.order_by("pk").first():
        try:
            _send(channel, alert)
        except Refusal as refusal:
            logger.warning("Alert channel %d failed. %s", channel.pk, refusal.detail)
            wait = min(FIRST_RETRY * 2 ** min(channel.failures, 10), LONGEST_RETRY)
            if isinstance(refusal, UnreadableSecret):
                wait = FIRST_RETRY  # nobody was called, so there is nobody to spare
                AlertChannel.objects.filter(pk=channel.pk).update(unreadable_at=clock())
            AlertChannel.objects.filter(pk=channel.pk).update(
                failures=channel.failures + 1, next_try_at=clock() + wait, **columns("error", refusal.text)
            )
            return
        alert.delete()
        AlertChannel.objects.filter(pk=channel.pk).update(sent_at=clock(), failures=0, **columns("error", ""))
        if clock() >= until:
            break
    AlertChannel.objects.filter(pk=channel.pk).update(next_try_at=clock())


def _send(channel: AlertChannel, alert: Alert) -> None:
    """Send one alert, or raise a Refusal that names only the error's type: its text can quote the address."""
    try:
        (_send_email if channel.kind == AlertChannel.Kind.EMAIL else _send_webhook)(channel, alert)
    except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise Refusal("NOT_SENT", phrases.NOT_SENT(error=type(error).__name__)) from None


def _send_email(channel: AlertChannel, alert: Alert) -> None:
    if not settings.EMAIL_HOST:
        raise Refusal("NOT_SENT", NO_MAIL_SERVER)
    subject = f"[Cutcard] {' '.join(alert.text.split())}"
    body = f"{alert.text}\n{iso_time(alert.at)}\n\n{channel.origin}{alert.path}\n"
    mail.send(subject, body, to=channel.address, within_s=settings.ALERT_TIMEOUT_SECONDS)


def _send_webhook(channel: AlertChannel, alert: Alert) -> None:
    url = channel.origin + alert.path
    fields = {"id": alert.key, "type": alert.type, "code": alert.code, "at": iso_time(alert.at), "url": url}
    # Chat services read `text`, and treat < and > in it as markup.
    body = msgspec.json.encode(fields | {"text": f"{html.escape(alert.text, quote=False)} {url}"})
    signature = hmac.new(reveal(channel.signing_secret).encode(), body, "sha256").hexdigest()
    headers = {"Content-Type": "application/json", "Cutcard-Signature": f"sha256={signature}"}
    address, limit_s = reveal(channel.address), settings.ALERT_TIMEOUT_SECONDS

    def post(sockets: outbound.Sockets) -> int:
        traced = {"trace": sockets.trace}
        with (
            httpx.Client(timeout=limit_s) as client,
            client.stream("POST", address, content=body, headers=headers, extensions=traced) as response,
        ):
            return response.status_code  # the body is never read

    if not httpx.codes.is_success(status := outbound.call(post, within_s=limit_s)):
        raise Refusal("NOT_SENT", phrases.WEBHOOK_ANSWERED(status=status))


def _topics(channel: AlertChannel) -> dict[str, object]:
    return {"incidents": channel.incidents, "disputes": channel.disputes}
