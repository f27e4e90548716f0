"""The database holds no secret that can be read without a key, and a missing key loses nothing."""

import base64
import os
import re
from datetime import timedelta
from importlib import import_module
from io import StringIO
from types import SimpleNamespace

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django_otp.oath import totp

from common import encryption
from common.encryption import Ciphertext, UnreadableSecret
from cutcard import tasks
from cutcard.backoffice.staff import second_factors
from cutcard.ops import keys
from rounds.blackjack import mqtt
from settlement.models import WalletCall
from settlement.wallets import switching
from tables import alerts, sources
from tables.models import Alert, AlertChannel, AuthenticatorApp, Incident, Source
from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX
from tests.support.tabs import Tab

OLD, NEW = "old-" * 8, "new-" * 8
OLD_ID, NEW_ID = (encryption.key_from(key).id for key in (OLD, NEW))
MISSING = f"Encryption key {OLD_ID} is missing: put it back in ENCRYPTION_KEYS"
HOOK = "https://hooks.example/T0/hush-hush"


@pytest.fixture(autouse=True)
def old_key(settings, monkeypatch):
    settings.ENCRYPTION_KEYS, settings.ENCRYPTION_KEYS_FILE = [OLD], None
    monkeypatch.setattr(encryption, "_logged_at", {})


@pytest.fixture
def source(studio):
    login = {"mqtt_url": "mqtts://localhost:1", "mqtt_username": "cutcard", "mqtt_password": "open sesame"}
    sources.change_source(studio.source, login, act=studio.act())
    return studio.source


@pytest.fixture
def channel(studio):
    channel = AlertChannel(kind="webhook", address=HOOK, origin="https://cutcard.example")
    alerts.add_channel(channel, act=studio.act())
    return AlertChannel.objects.get()


@pytest.fixture
def mei(studio):
    user = User.objects.create_user("mei", is_staff=True, is_superuser=True)
    app = AuthenticatorApp.unconfirmed(user)
    key = app.bin_key
    codes = second_factors.enrol(app, f"{totp(key):06}", act=studio.act())
    return SimpleNamespace(user=user, key=key, codes=codes)


def dump():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return repr([list(cursor.execute(f'SELECT * FROM "{table}"')) for table in tables])


def ciphertexts():
    return set(re.findall(r"fernet:[^']+", dump()))


def run(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()), stderr=StringIO())
    return printed.getvalue().strip()


@pytest.mark.both_databases
def test_a_dump_holds_no_secret(studio, alice, wallet, source, mei, staff_client):
    admin = staff_client("Table admin")
    page = (
        Tab(admin, "/admin/tables/alertchannel/add/").press("Add channel", kind="webhook", address=HOOK).page
    )
    signing_secret = AlertChannel.objects.get().signing_secret
    assert signing_secret in page.text
    sources.change_source(source, {"mqtt_key": "a private key"}, act=studio.act())
    Client().post("/admin/login/", {"username": "a password as a name", "password": "a wrong password"})
    assert AccessAttempt.objects.exists()
    secrets = [
        *("a password as a name", "a wrong password"),
        *("hush-hush", signing_secret, "open sesame", "a private key"),
        *(wallet.secret, switching.rotate_secret(wallet.operator, act=studio.act())),
        *(mei.key.hex(), base64.b32encode(mei.key).decode(), run("addstatictoken", "mei")),
        *mei.codes,
        *(code.replace("-", "") for code in mei.codes),
        *(admin.cookies["sessionid"].value, alice.token, OLD),
    ]

    dumped = dump()
    assert "hooks.example" in dumped  # the staff log names the host
    assert [secret for secret in secrets if secret in dumped] == []

    with connection.cursor() as cursor:
        [(stolen,)] = cursor.execute("SELECT session_key FROM django_session")
    assert admin.get("/admin/tables/table/").status_code == 200
    admin.cookies["sessionid"] = stolen
    assert admin.get("/admin/tables/table/").status_code == 302


@pytest.mark.both_databases
def test_rotation_moves_every_secret_and_names_those_that_it_cannot(settings, wallet, source, channel, mei):
    before = ciphertexts()
    settings.ENCRYPTION_KEYS = [NEW]
    assert f"Key {OLD_ID}: 15 secrets, missing" in run("rotatekey", "--list")
    with pytest.raises(CommandError, match="could not be read, and are as they were: 15"):
        run("rotatekey")
    settings.ENCRYPTION_KEYS = ["short", OLD]
    with pytest.raises(CommandError, match="under 32 characters"):
        run("rotatekey")
    with pytest.raises(CommandError, match="--new needs ENCRYPTION_KEYS_FILE"):
        run("rotatekey", "--new")
    assert ciphertexts() == before

    settings.ENCRYPTION_KEYS = [NEW, OLD]
    assert run("rotatekey").startswith(f"Key {NEW_ID}: 15 secrets, encrypts\nKey {OLD_ID}: 0 secrets\n")
    settings.ENCRYPTION_KEYS = [NEW]
    wallet.operator.refresh_from_db()
    assert (wallet.operator.wallet_secret, AlertChannel.objects.get().address) == (wallet.secret, HOOK)
    assert second_factors.check(mei.user, mei.codes[0])


def test_a_key_file_is_rotated_with_no_restart(settings, tmp_path, source):
    settings.ENCRYPTION_KEYS, settings.ENCRYPTION_KEYS_FILE = [], (file := tmp_path / "keys")
    file.write_text(f"{OLD}\r\n", "utf-8-sig")  # as Notepad saves it
    assert Source.objects.get().mqtt_password == "open sesame"
    file.chmod(0o640)
    run("rotatekey", "--new")
    new, old = file.read_text().split()
    assert (old, file.stat().st_mode & 0o777) == (OLD, 0o640)
    file.write_text(new)
    assert Source.objects.get().mqtt_password == "open sesame"


def test_a_key_file_that_root_makes_goes_to_the_folders_owner(settings, tmp_path, monkeypatch):
    settings.ENCRYPTION_KEYS, settings.ENCRYPTION_KEYS_FILE = [], tmp_path / "keys"
    owners = []
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "chown", lambda file, *owner: owners.append(owner))
    keys.add_new()
    assert owners == [(tmp_path.stat().st_uid, tmp_path.stat().st_gid)]


def test_a_key_file_that_cannot_be_read_is_named(settings, tmp_path, db):
    settings.ENCRYPTION_KEYS_FILE = tmp_path
    fault = f"The key file {tmp_path} cannot be read: Is a directory."
    assert keys.missing() == [fault]
    with pytest.raises(UnreadableSecret, match=fault):
        encryption.encrypt("hush")
    with pytest.raises(CommandError, match=fault):
        run("rotatekey", "--list")


def test_the_upgrade_forgets_failed_sign_ins_under_names_with_no_account(db):
    User.objects.create_user("mei")
    for name in ("mei", "a password as a name"):
        AccessAttempt.objects.create(username=name, failures_since_start=1)
    import_module("settlement.migrations.0019_encrypt_stored_secrets").forget_unknown_names(apps, None)
    assert AccessAttempt.objects.get().username == "mei"


def test_an_earlier_secret_key_can_be_listed_as_a_key(settings):
    settings.ENCRYPTION_KEYS, settings.SECRET_KEY = [], OLD
    stored = encryption.encrypt("hush")
    settings.SECRET_KEY = NEW
    with pytest.raises(UnreadableSecret, match=MISSING):
        stored.decrypt()
    settings.ENCRYPTION_KEYS = [OLD]
    assert stored.decrypt() == "hush"
    with pytest.raises(UnreadableSecret, match=f"{OLD_ID} is damaged"):
        Ciphertext(stored.stored[:-9]).decrypt()


def test_the_way_that_keys_are_derived_never_changes():
    stored = (
        "fernet:2ebd9d79:gAAAAABrNKbqbbABKWl47mvBm1UNJlxUwNx8ihVx6CHe"
        "ua1Qx5xVstzmFbSn5g3bS4QkucAx7N1PHYCv4rz-WQHirhBMtnu_sQ=="
    )
    assert Ciphertext(stored).decrypt() == "hush"


def test_rotation_keeps_a_secret_that_was_replaced_meanwhile(settings, source, monkeypatch):
    settings.ENCRYPTION_KEYS, decrypt = [NEW, OLD], Ciphertext.decrypt
    with monkeypatch.context() as patch:
        replace = Source.objects.update
        patch.setattr(Ciphertext, "decrypt", lambda self: replace(mqtt_password="newer") and decrypt(self))
        assert list(keys.rotate()) == []
    assert Source.objects.get().mqtt_password == "newer"


def test_a_stolen_ciphertext_typed_as_a_password_is_not_decrypted(source):
    stolen = encryption.encrypt("hush").stored
    Source.objects.update(mqtt_password=stolen)
    assert Source.objects.get().mqtt_password == stolen
    with pytest.raises(ValidationError, match="at most 1024"):
        Source(name="Long", mqtt_password="x" * 1025).full_clean()


def test_without_the_key_nobody_skips_the_second_factor_or_loses_a_code(settings, mei):
    client = Client()
    client.force_login(mei.user)
    settings.ENCRYPTION_KEYS = []
    for code in (f"{totp(mei.key, drift=1):06}", mei.codes[0]):
        assert MISSING in text_of(client.post("/admin/second-factor/", {"code": code}))
    assert client.get("/admin/tables/table/").status_code == 302
    with pytest.raises(CommandError, match=MISSING):
        run("addstatictoken", "mei")

    settings.ENCRYPTION_KEYS = [OLD]
    assert second_factors.check(mei.user, f"{totp(mei.key, drift=1):06}")
    assert second_factors.check(mei.user, mei.codes[0])


def test_without_the_key_pages_name_it_and_saving_keeps_the_secrets(
    settings, wallet, source, channel, staff_client, capsys
):
    admin, before = staff_client("superuser"), ciphertexts()
    settings.ENCRYPTION_KEYS = []
    operator = f"/admin/settlement/operator/{wallet.operator.pk}"
    for path in (
        f"/admin/tables/source/{source.pk}/change/",
        "/admin/tables/alertchannel/",
        f"{operator}/change/",
    ):
        assert MISSING in text_of(admin.get(path)), path

    Tab(admin, f"/admin/tables/source/{source.pk}/broker/").press("Save", mqtt_5="on", reason="Newer.")
    assert Source.objects.get().mqtt_5
    Source.objects.get().save()
    run("setoperator", "Seamless", "--set", "time_zone=Asia/Manila")
    with pytest.raises(CommandError, match=MISSING):
        run("setoperator", "Seamless", "--rotate-wallet-secret")
    assert ciphertexts() == before

    call_command("audit")
    assert MISSING in capsys.readouterr().err
    for _ in range(2):
        tasks.watch()
    incident = Incident.objects.filter(code=keys.CODE, resolved_at=None)
    assert (MISSING in incident.get().message, incident.get().count) == (True, 1)
    settings.ENCRYPTION_KEYS = [OLD]
    tasks.watch()
    assert not incident.exists()


def test_a_wallets_secret_whose_key_is_lost_can_be_replaced(settings, studio, wallet):
    settings.ENCRYPTION_KEYS = []
    switching.rotate_secret(wallet.operator, overlap=timedelta(0), act=studio.act())
    assert keys.missing() == []


def test_without_the_key_wallet_calls_wait_and_other_players_bet(settings, studio, alice, wallet, caplog):
    sam = wallet.player("sam")
    studio.open()
    sam.bet(banker=1000)
    settings.ENCRYPTION_KEYS = []
    assert sam.refusal(player=500) == "WALLET_UNAVAILABLE"
    wallet.pass_a_second()
    assert sam.api.get("me").json()["balance"] == 99_000
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    wallet.deliver()
    assert [name for name, _ in wallet.received] == ["debit"]
    assert WalletCall.objects.get(ended_at=None).try_count == 0
    assert caplog.text.count(MISSING) == 1

    settings.ENCRYPTION_KEYS = [OLD]
    wallet.deliver()
    assert wallet.balances["sam"] == 100_950


def test_a_transfer_wallets_bet_decrypts_nothing(studio, alice, source, monkeypatch):
    monkeypatch.delattr(encryption, "all_keys")
    studio.open()
    alice.bet(banker=1000)


def test_without_the_key_a_webhooks_alerts_are_never_given_up(settings, channel, clock):
    Alert.objects.create(channel=channel, key="incident-1", text="Look.", at=clock())
    settings.ENCRYPTION_KEYS = []
    for _ in range(4):
        clock.advance(20 * 3600)
        alerts.deliver(clock)
    assert AlertChannel.objects.get().next_try_at == clock() + alerts.FIRST_RETRY
    assert MISSING in AlertChannel.objects.get().error
    assert Alert.objects.count() == 1


def test_an_email_address_needs_no_key(settings, db, clock):
    AlertChannel.objects.create(kind="email", address="floor@example.com", next_try_at=clock())
    settings.ENCRYPTION_KEYS = []
    assert AlertChannel.objects.get(address="floor@example.com").address == "floor@example.com"


def test_without_the_key_the_broker_is_not_called(settings, source, monkeypatch):
    monkeypatch.setattr(mqtt, "close_old_connections", lambda: None)
    settings.ENCRYPTION_KEYS = []
    source = Source.objects.get()
    connection = mqtt.Connection(source, mqtt.Outbox(source), on_steady=lambda: None)
    assert MISSING in mqtt._run_until_fault(connection, stop=None)
