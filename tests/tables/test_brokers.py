import ssl
from contextlib import suppress

import pytest
import trustme
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from common.errors import Refusal
from cutcard import tasks
from rounds import retirement
from tables import brokers
from tables.models import Incident, Source, StaffAction
from tables.staff_log import Act
from tests.support.back_office import text_of

TOPICS = {"mqtt_round_topic": "blackjack/{table}/round/final", "mqtt_outcome_topic": "out/{table}"}


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def edit(admin, source, view="broker", **values):
    return admin.post(f"/admin/tables/source/{source.pk}/{view}/", {"reason": "Asked.", **TOPICS, **values})


class TestSharedTopics:
    @pytest.mark.parametrize(
        ("one", "other", "same"),
        [
            ("mqtt://broker.example", "MQTT://Broker.Example.:1883/", True),
            ("mqtts://bücher.example", "mqtts://xn--bcher-kva.example:8883", True),
            ("mqtt://localhost", "mqtt://127.0.0.1", True),
            ("mqtt://[::1]", "mqtt://[0:0:0:0:0:0:0:1]", True),
            ("mqtt://192.0.2.1", "mqtt://[::ffff:192.0.2.1]", True),
            ("mqtt://localhost", "mqtt://localhost:1884", False),
            ("", "", False),
        ],
    )
    def test_one_broker_has_many_spellings(self, one, other, same):
        assert brokers.same_broker(one, other) is same

    @pytest.mark.parametrize(
        "topics",
        [
            [],
            ["--mqtt-round-topic", "blackjack/BJ1/{table}/final"],
            ["--mqtt-round-topic", "blackjack/{table}/round/outcome", "--mqtt-outcome-topic", "out/{table}"],
            ["--mqtt-round-topic", "in/{table}", "--mqtt-outcome-topic", "blackjack/{table}/round/final"],
        ],
    )
    def test_the_command_refuses_topics_that_overlap_another_sources(self, db, topics):
        call_command("addsource", "Macau", "--mqtt", "mqtt://localhost")
        with pytest.raises(CommandError, match="Macau already uses this broker"):
            call_command("addsource", "Riga", "--mqtt", "mqtt://eye@127.0.0.1:1883", *topics)
        call_command("addsource", "Riga", "--mqtt", "mqtt://localhost", "--mqtt-round-topic", "riga/{table}")

    def test_the_form_refuses_them_and_so_does_reinstating(self, staff_client, clock):
        admin, act = staff_client("Table admin"), Act(None, clock())
        macau = Source.objects.create(name="Macau", mqtt_url="mqtt://localhost")
        riga = Source.objects.create(name="Riga")
        assert "Macau already uses this broker" in text_of(edit(admin, riga, mqtt_url="mqtt://LOCALHOST"))
        retirement.retire(macau, act=act)
        assert edit(admin, riga, mqtt_url="mqtt://LOCALHOST").status_code == 302
        with pytest.raises(Refusal, match="Riga now uses its broker"):
            retirement.reinstate(macau, act=act)

    def test_a_pair_that_is_already_stored_is_an_incident_and_stays_editable(self, staff_client):
        def told():
            tasks.watch()
            return Incident.objects.filter(code="TOPIC_SHARED", resolved_at=None).count()

        admin = staff_client("Table admin")
        _, riga = (Source.objects.create(name=name, mqtt_url="mqtt://localhost", **TOPICS) for name in "MR")
        assert told() == 2
        assert edit(admin, riga, "details", name="Riga", max_skew_ms=2000).status_code == 302
        assert edit(admin, riga, mqtt_url="mqtt://localhost", mqtt_username="eye").status_code == 302
        edit(admin, riga, mqtt_url="mqtt://localhost", mqtt_round_topic="riga/{table}")
        assert told() == 0


class TestTls:
    def test_an_intermediate_can_be_the_authority(self, authority):
        intermediate = authority.create_child_ca()
        server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        intermediate.issue_cert("broker.example").configure_cert(server)
        to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
        context = brokers.tls_context(intermediate.cert_pem.bytes().decode())
        client = context.wrap_bio(to_client, to_server, server_hostname="broker.example")
        for end in [client, server.wrap_bio(to_server, to_client, server_side=True)] * 2:
            with suppress(ssl.SSLWantReadError):
                end.do_handshake()
        assert client.getpeercert()["subjectAltName"] == (("DNS", "broker.example"),)

    def test_the_strict_default_of_python_3_13_is_turned_off_and_verification_is_not(self, monkeypatch):
        strict = ssl.create_default_context()
        strict.verify_flags |= ssl.VERIFY_X509_STRICT
        monkeypatch.setattr(ssl, "create_default_context", lambda **_: strict)
        context = brokers.tls_context("")
        assert not context.verify_flags & ssl.VERIFY_X509_STRICT
        assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)

    def test_a_client_key_is_kept_but_never_shown_or_logged(self, authority, staff_client):
        root, source = staff_client("superuser"), Source.objects.create(name="Macau")
        certificate, key = pems(authority)
        broker = {"mqtt_url": "mqtts://localhost", "mqtt_certificate": certificate}
        pages = [edit(root, source, **broker | {"mqtt_url": "mqtt://localhost"}, mqtt_key=key)]
        edit(root, source, **broker, mqtt_key=key)
        edit(root, source, **broker, mqtt_username="eye")
        assert (Source.objects.get().mqtt_key, Source.objects.get().mqtt_username) == (key.strip(), "eye")
        pages += [root.get(f"/admin/tables/source/{source.pk}/{view}/") for view in ("change", "broker")]
        edit(root, source, mqtt_url="mqtts://localhost")
        assert Source.objects.get().mqtt_key == ""
        seen = "".join(page.text for page in pages) + str(list(StaffAction.objects.values()))
        assert key.splitlines()[1] not in seen

    def test_a_key_must_be_the_certificates_own_and_in_its_own_field(self, authority, db):
        (certificate, key), (_, other_key) = pems(authority), pems(authority)
        for fields, words in [
            ({"mqtt_certificate": certificate, "mqtt_key": other_key}, "own private key"),
            ({"mqtt_certificate": certificate}, "own private key"),
            ({"mqtt_key": key}, "needs its certificate"),
            ({"mqtt_certificate": certificate + key}, "holds a private key"),
            ({"mqtt_ca": certificate + key}, "holds a private key"),
        ]:
            with pytest.raises(ValidationError, match=words):
                Source(name="Macau", mqtt_url="mqtts://localhost", **fields).full_clean()


def pems(authority):
    issued = authority.issue_cert("cutcard.example")
    return issued.cert_chain_pems[0].bytes().decode(), issued.private_key_pem.bytes().decode()
