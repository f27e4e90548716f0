"""From a fault or a dispute to a webhook and a mail server, both of which listen here on loopback."""

import email.policy
import hmac
import json
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from common import deadlines
from common.errors import Refusal
from cutcard import tasks
from settlement import alert_queue
from tables import alerts, outbound_pause
from tables.models import Alert, AlertChannel, StaffAction
from tests.support.back_office import text_of
from tests.support.servers import free_port, wait_for
from tests.support.studio import BANKER_SIX, PLAYER_NINE

CHANNELS = "/admin/tables/alertchannel/"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.got.append((self.headers, body))
        if self.server.status is None:
            self.server.closing.wait()
            return
        self.send_response_only(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


class Mailbox:
    """What aiosmtpd calls with each message. It keeps them, unless `reply` is a refusal."""

    def __init__(self):
        self.got, self.reply = [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.got.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            self.envelope = envelope
        return self.reply


@contextmanager
def listening(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.got, server.status, server.closing = [], 200, threading.Event()
        server.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def mail_server(settings, **options):
    server = Controller(Mailbox(), "127.0.0.1", free_port(), server_hostname="localhost", **options)
    settings.EMAIL_BACKEND = "common.mail.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    server.start()
    try:
        yield server.handler
    finally:
        server.stop()


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


def add(admin, kind, address, topics=("incidents", "disputes")):
    return admin.post(f"{CHANNELS}add/", {"kind": kind, "address": address, **dict.fromkeys(topics, "on")})


@pytest.fixture
def webhook(admin, clock, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with listening(Webhook) as server:
        server.secret = add(admin, "webhook", f"http://127.0.0.1:{server.port}/hush").context["secret"]
        yield server


@pytest.fixture
def mail(settings, clock):
    with mail_server(settings) as mailbox:
        yield mailbox


def fault(studio):
    studio.send("card", {"pos": "nowhere"})


def dispute(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)


def test_a_webhook_hears_once_of_each_incident_and_dispute_with_a_signature(webhook, studio, alice):
    dispute(studio, alice)
    for _ in range(2):
        fault(studio)
        tasks.alert()
    incident, disputed = (json.loads(body) for _, body in webhook.got)
    assert (incident["type"], incident["code"]) == ("incident", "INVALID_EVENT")
    assert disputed["url"] == f"http://testserver/admin/settlement/dispute/{studio.dispute.pk}/change/"
    headers, body = webhook.got[0]
    assert (
        headers["Cutcard-Signature"]
        == "sha256=" + hmac.new(webhook.secret.encode(), body, "sha256").hexdigest()
    )


def test_an_address_gets_mail_about_what_it_asked_for(mail, admin, studio, alice):
    studio.set_source(name="Harbour\nBcc: other@example.com")
    add(admin, "email", "finance@example.com", topics=["disputes"])
    dispute(studio, alice)
    fault(studio)
    tasks.alert()
    (message,) = mail.got
    assert (message["To"], message["Bcc"]) == ("finance@example.com", None)
    assert message["Subject"].startswith(f"[Cutcard] {studio.dispute}: Correction at Harbour Bcc")
    assert f"/dispute/{studio.dispute.pk}/change/" in message.get_content()


@pytest.mark.parametrize(
    ("status", "said"), [(500, "answered 500"), (302, "answered 302"), (None, "Timeout")]
)
def test_a_failing_webhook_is_tried_less_and_less_often_and_loses_nothing(
    webhook, mail, admin, studio, clock, settings, status, said
):
    add(admin, "email", "floor@example.com")
    webhook.status, settings.ALERT_TIMEOUT_SECONDS = status, 5 if status else 0.05
    fault(studio)
    failures = []
    for _ in range(8):
        tasks.alert()
        failures.append(AlertChannel.objects.get(kind="webhook").failures)
        clock.advance(5)
    assert failures == [1, 1, 2, 2, 2, 2, 3, 3]
    assert len(mail.got) == 1
    assert said in text_of(admin.get(CHANNELS))

    webhook.status, settings.ALERT_TIMEOUT_SECONDS = 200, 5
    clock.advance(40)
    tasks.alert()
    assert len({body for _, body in webhook.got}) == 1
    assert not Alert.objects.exists()
    assert "failing" not in text_of(admin.get(CHANNELS))


def test_after_a_day_an_alert_is_given_up(webhook, studio, clock, caplog):
    webhook.status = 500
    fault(studio)
    tasks.alert()
    clock.advance(86_401)
    tasks.alert()
    assert (len(webhook.got), Alert.objects.count()) == (1, 0)
    assert "Gave up on 1 alerts" in caplog.text


def test_alerts_outlast_a_long_pause_and_then_get_their_tries(webhook, studio, clock):
    outbound_pause.pause(act=studio.act())
    fault(studio)
    tasks.alert()
    with pytest.raises(Refusal, match="are paused"):
        alerts.send_test(AlertChannel.objects.get(), act=studio.act(), path="/")
    clock.advance(86_401)
    tasks.alert()
    assert not webhook.got
    outbound_pause.resume(act=studio.act())
    tasks.alert()
    assert len(webhook.got) == 1


def test_a_second_worker_leaves_a_channel_that_is_being_sent_to(webhook, studio, monkeypatch):
    send = alerts._send
    monkeypatch.setattr(alerts, "_send", lambda *args: (alerts.deliver(studio.clock), send(*args)))
    fault(studio)
    tasks.alert()
    assert len(webhook.got) == 1


def test_a_slow_channel_gives_the_worker_back_and_goes_on_next_time(
    webhook, studio, alice, clock, monkeypatch
):
    send = alerts._send
    monkeypatch.setattr(alerts, "_send", lambda *args: (clock.advance(3), send(*args)))
    dispute(studio, alice)
    fault(studio)
    for sent in (1, 2):
        tasks.alert()
        assert len(webhook.got) == sent


def test_a_webhooks_url_reaches_no_page_and_no_log(webhook, admin, studio, caplog):
    webhook.status = 500
    fault(studio)
    tasks.alert()
    assert "Webhook at 127.0.0.1" in text_of(page := admin.get(CHANNELS))
    assert "hush" not in page.text + caplog.text + str(list(StaffAction.objects.values()))


def test_a_test_alert_says_at_once_what_became_of_it(webhook, admin):
    add(admin, "email", "floor@example.com")
    tests = (f"{CHANNELS}{channel.pk}/test/" for channel in AlertChannel.objects.order_by("pk"))
    called, mailed = (text_of(admin.post(url, follow=True)) for url in tests)
    assert "took the test alert" in called
    assert "No mail server is set" in mailed


def test_a_removed_channel_hears_no_more(webhook, admin, studio):
    admin.post(f"{CHANNELS}{AlertChannel.objects.get().pk}/remove/", {"reason": "Moved."})
    fault(studio)
    tasks.alert()
    assert webhook.got == []


@pytest.mark.parametrize(
    ("kind", "address"),
    [("email", "floor"), ("webhook", "ftp://localhost/"), ("webhook", "floor@example.com")],
)
def test_an_address_must_suit_its_kind(admin, kind, address):
    assert "Enter a valid" in text_of(add(admin, kind, address))


def press_test(admin):
    return text_of(admin.post(f"{CHANNELS}{AlertChannel.objects.get().pk}/test/", follow=True))


def test_a_webhook_whose_test_has_just_failed_is_not_working(webhook, admin):
    assert "working" in press_test(admin)
    webhook.status = 500
    assert "failing The webhook answered 500" in press_test(admin)
    webhook.status = 200
    assert "working" in press_test(admin)


def test_mail_goes_over_starttls_with_a_password_and_the_status_follows_the_server(
    admin, studio, settings, monkeypatch, tmp_path
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    settings.EMAIL_USE_TLS, settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = True, "cutcard", "wrong"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"hush", handled=False)

    add(admin, "email", "floor@example.com")
    with mail_server(
        settings, tls_context=tls, require_starttls=True, auth_required=True, authenticator=check
    ) as mail:
        assert "failing It could not be sent: SMTPAuthenticationError" in press_test(admin)
        settings.EMAIL_HOST_PASSWORD = "hush"
        assert "working" in press_test(admin)

        studio.set_source(name="澳門")
        fault(studio)
        mail.reply = "451 Try later"
        tasks.alert()
        assert "failing" in text_of(admin.get(CHANNELS))
        mail.reply = "250 OK"
        studio.clock.advance(10)
        tasks.alert()
    assert [message["Subject"].strip() for message in mail.got] == [
        "[Cutcard] A test alert, sent by table-admin",
        "[Cutcard] Incident: INVALID_EVENT at 澳門 / B001",
    ]
    assert (mail.envelope.mail_from, mail.envelope.rcpt_tos) == ("cutcard@localhost", ["floor@example.com"])


def test_a_channel_is_not_working_once_its_mail_server_is_unset_or_its_alerts_wait(
    mail, admin, studio, settings
):
    add(admin, "email", "floor@example.com")
    assert "working" in press_test(admin)
    fault(studio)
    alert_queue.queue(studio.clock())
    studio.clock.advance(61)
    assert "delayed" in text_of(admin.get(CHANNELS))
    settings.EMAIL_HOST = ""
    assert "failing No mail server" in text_of(admin.get(CHANNELS))


def test_a_sender_that_cannot_be_written_fails_the_channel_and_not_the_page(mail, admin, settings):
    add(admin, "email", "floor@example.com")
    settings.DEFAULT_FROM_EMAIL = "one@example.com, two@example.com"
    assert "failing" in press_test(admin)


@pytest.mark.parametrize(
    ("kind", "first", "second", "channels"),
    [
        ("email", "floor@example.com", "Floor@Example.com", 1),
        ("webhook", "https://chat.example/hook", "HTTPS://Chat.Example:443/hook", 1),
        ("webhook", "https://chat.example/hook", "https://chat.example/HOOK", 2),
    ],
)
def test_one_address_is_one_channel(admin, kind, first, second, channels):
    for address in (first, second):
        add(admin, kind, address)
    assert AlertChannel.objects.count() == channels


class Trickle(socketserver.BaseRequestHandler):
    """Sends the start of an answer, and then a byte at a time until the caller hangs up."""

    def handle(self):
        with suppress(OSError):
            self.request.sendall(self.server.start)
            while not self.server.closing.wait(0.01):
                self.request.sendall(b"a")
        self.server.got.append("hung up")


@pytest.mark.parametrize(
    ("kind", "start", "said"),
    [
        ("webhook", b"HTTP/1.1 200 OK\r\nPadding: ", "TimeoutError"),
        ("webhook", b"HTTP/1.1 200 OK\r\n\r\n", "took the test alert"),
        ("email", b"220 ", "TimeoutError"),
    ],
    ids=["head", "endless body", "greeting"],
)
def test_an_answer_that_never_ends_is_hung_up_on(admin, settings, monkeypatch, kind, start, said):
    monkeypatch.setenv("no_proxy", "*")
    settings.ALERT_TIMEOUT_SECONDS = 0.3 if said == "TimeoutError" else 5
    with listening(Trickle) as server:
        server.start = start
        settings.EMAIL_BACKEND = "common.mail.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        add(admin, kind, "floor@example.com" if kind == "email" else f"http://127.0.0.1:{server.port}/")
        assert said in press_test(admin)
        wait_for(lambda: server.got == ["hung up"])


def test_a_name_that_resolves_after_the_deadline_is_sent_nothing(admin, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    settings.ALERT_TIMEOUT_SECONDS = 0.05
    resolve, may_resolve = socket.getaddrinfo, threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        add(admin, "webhook", f"http://127.0.0.1:{listener.getsockname()[1]}/")
        monkeypatch.setattr(socket, "getaddrinfo", lambda *args: may_resolve.wait() and resolve(*args))
        assert "TimeoutError" in press_test(admin)
        may_resolve.set()
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_a_lease_outlasts_the_task_which_outlasts_its_last_alert(settings):
    last_alert_s = alerts.SEND_FOR.seconds + settings.ALERT_TIMEOUT_SECONDS
    assert last_alert_s < tasks.alert.limit_s < alerts.LEASE.total_seconds() - 2 * deadlines.LOOK_EVERY_S
