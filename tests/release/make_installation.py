"""Records a small installation of a release, for tests/system/test_upgrade.py to upgrade.

To record a release, run this file once, with the Python of that release's own checkout:

    CHECKOUT/.venv/bin/python tests/release/make_installation.py tests/release/2

It writes a backup of each database, and `installation.json` with their tokens, passwords and ids. Commit the
three files and never record them again. The test finds the new folder by itself. Use the oldest PostgreSQL
that Cutcard supports, because an older `pg_restore` may not read a newer backup.

The imports below come from that checkout, and are release 1's names. Do not rename them when modules move.
If a later release no longer has one of them, or has a table that stays empty, record it with an edited copy
of this file, kept in that release's folder. The test relies on the bets in `leave_unfinished`.
"""

# ruff: noqa: E402

import json
import lzma
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock
from uuid import uuid4

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "cutcard.settings"
django.setup()

from django.apps import apps
from django.contrib.auth.models import Group, Permission, User
from django.test import Client, override_settings
from django_otp.oath import hotp
from django_otp.plugins.otp_static.models import StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from rounds import pausing
from settlement import adjustments, players
from settlement.alerts import queue as queue_alerts
from settlement.disputes import casework, choices, decisions, findings
from settlement.models import Currency, Dispute, Operator
from tables import alerts
from tables.models import AlertChannel
from tests.support import bus, vision
from tests.support.api import Api
from tests.support.installations import Installation
from tests.support.servers import Postgres
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, Bettor, Clock, Studio

#: Long past, so that every timeout has already run out and the test sees the same on any date.
START = datetime(2025, 1, 6, 12, tzinfo=UTC)
TOKEN_LIFE = timedelta(days=365 * 500)
SECRET_KEY = "only-for-the-upgrade-test-" * 2
PASSWORD = "only for the upgrade test"
APPS_TO_FILL = ("tables", "rounds", "settlement", "auth", "otp_totp", "otp_static", "sessions")


class Story:
    """A few minutes of play. `facts` collects what the test cannot read from a backup."""

    def __init__(self, clock):
        self.clock = clock
        self.facts = {"secret_key": SECRET_KEY, "day": START.date().isoformat()}

    def add_staff(self):
        self.facts["staff"] = {}
        self.finance = self.enrol("finance", "Finance")
        self.admin = self.enrol("table-admin", "Table admin")
        self.enrol("auditor", "Auditor")
        self.admin.user_permissions.add(Permission.objects.get(codename="view_staffaction"))
        Client().post("/admin/login/", {"username": "nobody", "password": "wrong"})

    def enrol(self, name, role):
        user = User.objects.create_user(name, password=PASSWORD, is_staff=True, date_joined=self.clock())
        user.groups.add(Group.objects.get(name=role))
        browser = Client()
        browser.post("/admin/login/", {"username": name, "password": PASSWORD})
        browser.get("/admin/second-factor/")
        device = TOTPDevice.objects.get(user=user)
        # The device keeps the time of its last code, and refuses any code from before it.
        code = hotp(device.bin_key, int(self.clock().timestamp()) // device.step)
        with mock.patch("time.time", self.clock().timestamp):
            browser.post("/admin/second-factor/", {"code": f"{code:06}"})
        recovery_code = StaticToken.objects.filter(device__user=user).earliest("pk").token
        self.facts["staff"][name] = {
            "password": PASSWORD,
            "totp_key": device.key,
            "recovery_code": recovery_code,
        }
        return user

    def add_tables_and_players(self):
        self.baccarat = studio = Studio(self.clock, table="B1", margin_ms=0, max_exposure="5000.00")
        self.dragon_tiger = Studio(self.clock, game="dragontiger", table="D1", beside=studio)
        Studio(self.clock, table="UNBOUND", beside=studio, bind=False)
        video = [{"protocol": "hls", "auth": "none", "url": "https://example.com/b1.m3u8"}]
        studio.info(decks=8, dealer={"id": "d1", "name": "Dealer One"}, video=video)

        operator = Operator(name="Casino", origins=["https://example.com"])
        key = players.add_operator(operator, act=studio.act(self.finance))
        self.operator = Api(key)
        Currency.objects.create(code="EUR", multiplier="0.5")
        self.alice, self.bob = Bettor(studio, "alice"), Bettor(studio, "bob")
        self.carol = Bettor(studio, "carol", currency="EUR")
        self.bettors = {"alice": self.alice, "bob": self.bob, "carol": self.carol}
        self.facts |= {"source_token": studio.token, "operator_key": key, "expired_token": self.alice.token}
        for bettor in self.bettors.values():
            bettor.token, _ = players.issue_token(bettor.player, now=self.clock(), life=TOKEN_LIFE)

        for amount in (50_000, 60_000):  # the looser one stays pending
            limit = {"kind": "loss", "period": "day", "amount": amount}
            succeed(self.carol.api.put("me/limits", {"limits": [limit]}))
        self.carol.withdraw(5000)

    def play_rounds(self):
        studio, alice, bob = self.baccarat, self.alice, self.bob
        studio.new_shoe("S1")
        studio.open()
        slip = {"round": studio.round.pk, "bets": [{"spot": "banker", "stake": 1000}]}
        self.facts["requests"] = [
            keyed_request(alice.api, "bets", slip),
            keyed_request(self.operator, "operator/players/bob/transfers", {"amount": 2000}),
        ]
        bob.bet(player=500, tie=100)
        self.carol.bet(banker=2000)
        assert bob.refusal(banker=10**9)
        studio.close()
        studio.deal(BANKER_SIX)
        studio.result(BANKER_SIX)
        succeed(bob.api.post(f"rounds/{studio.round.pk}/disputes", {"message": "I saw a nine."}))

        studio.open()
        alice.bet(player=1000)
        studio.cancel()

        self.misread_round(studio)
        decisions.decide(
            studio.dispute,
            choice="enter",
            result=studio.round.revisions.get(rev=2).result,
            clawback=False,
            basis=choices.basis(studio.round),
            act=studio.act(self.finance),
        )

        trusted = Studio(self.clock, table="B2", trust="trusted")
        trusted.heartbeat()
        self.misread_round(trusted)
        trusted.snapshot(history=[(1, PLAYER_NINE), (2, BANKER_SIX)], lost=3)
        trusted.send("card", {"pos": "nowhere"})
        niuniu = Studio(self.clock, game="niuniu", table="N1", beside=trusted)
        niuniu.open()
        alice.bet(niuniu.round, **dict.fromkeys(niuniu.round.rulebook.spots, 100))
        niuniu.deal(NIUNIU, face_down=True)
        niuniu.result(NIUNIU)
        pausing.pause(table=niuniu.table, act=studio.act(self.admin))

        for amount in (250, 500_000):  # the large one waits for a second person
            adjustments.adjust(bob.player, amount=amount, key=uuid4(), act=studio.act(self.finance))

    def misread_round(self, studio):
        studio.open()
        self.alice.bet(studio.round, banker=1000)
        self.bob.bet(studio.round, player=500)
        studio.result(BANKER_SIX)
        studio.correct(PLAYER_NINE)

    def watch_blackjack(self):
        self.camera = camera = vision.Camera(self.clock)
        camera.play(vision.clean())
        misread = camera.play(vision.message(vision.seat(vision.hand("KH 2D", bet=25), paid=25)))
        act = camera.act(self.finance)
        findings.fix_card(misread, address="seat/1/hand/0/card/1", label="QD", rev=1, act=act)
        overpaid = camera.play(vision.overpaid())
        camera.post({"id": "unreadable"})
        self.facts["finding_dispute"] = Dispute.objects.get(finding__round=overpaid).pk

    def leave_unfinished(self):
        studio, alice, bob = self.baccarat, self.alice, self.bob
        self.misread_round(studio)
        casework.assign(studio.dispute, self.finance, act=studio.act(self.finance))
        casework.add_note(studio.dispute, "Asked for the footage.", act=studio.act(self.finance))
        self.facts["open_dispute"] = {"id": studio.dispute.pk, "round": studio.round.pk}
        self.facts["open_dispute"]["revision"] = studio.round.revisions.get(rev=2).pk

        # An email channel, because with no mail server set the test's server sends nothing.
        channel = AlertChannel(kind="email", address="alerts@example.com", origin="https://example.com")
        alerts.add_channel(channel, act=studio.act(self.admin))
        queue_alerts(self.clock())

        waiting = vision.clean()
        with mock.patch.object(self.camera, "work"):
            self.camera.post(waiting)
        self.facts["unapplied_blackjack_round"] = {
            "path": f"/ingest/v1/blackjack/{self.camera.name}/{waiting['id']}",
            "token": self.camera.http.defaults["HTTP_AUTHORIZATION"].removeprefix("Bearer "),
        }

        self.dragon_tiger.open()
        bob.bet(self.dragon_tiger.round, tiger=400)
        opening = {"closesAt": self.clock.stamp(20)}
        studio.number += 1
        last_event = studio.event("round.open", opening)
        studio.post(last_event)
        alice.bet(banker=2000)
        bob.bet(player=700)
        self.facts["open_round"] = {"id": studio.round.pk, "event": last_event}

        self.dragon_tiger.workers_up = False
        self.dragon_tiger.result("2D KS")
        assert studio.round.status == self.dragon_tiger.round.status == "betting"
        self.facts["unapplied_round"] = self.dragon_tiger.round.pk

        self.facts["cursor"] = self.operator.read("operator/transactions")["cursor"]
        self.facts["players"] = {
            name: {"token": bettor.token, "balance": bettor.balance} for name, bettor in self.bettors.items()
        }


def succeed(response):
    assert response.status_code < 300, response.content
    return response


def keyed_request(api, route, body):
    """Make a request with an idempotency key, and return all that is needed to repeat it."""
    key = "before-the-upgrade"
    answer = succeed(api.post(route, body, key=key)).json()
    return {"token": api.token, "route": route, "key": key, "body": body, "answer": answer}


def fill_database():
    """Play the story on this process's database, and return its facts."""
    clock = Clock()
    clock.now = START
    story = Story(clock)
    no_server = override_settings(RING_WORKERS=False, LIVE_BUS=bus.__name__, ALLOWED_HOSTS=["testserver"])
    with no_server, mock.patch("django.utils.timezone.now", clock):
        story.add_staff()
        story.add_tables_and_players()
        story.play_rounds()
        story.watch_blackjack()
        story.leave_unfinished()
    empty = [
        model._meta.db_table
        for label in APPS_TO_FILL
        for model in apps.get_app_config(label).get_models(include_auto_created=True)
        if not model._default_manager.exists()
    ]
    assert not empty, f"These tables have no row: {empty}"
    return story.facts


def record(file, **variables):
    """Make one installation, write its backup to `file`, and return its facts."""
    with Installation(SECRET_KEY=SECRET_KEY, **variables) as installation:
        installation.cutcard("migrate")
        # Settings are read once, so each database needs a process of its own.
        command = [sys.executable, __file__, "--fill"]
        facts = subprocess.run(command, env=installation.env, stdout=subprocess.PIPE, check=True).stdout
        installation.cutcard("audit")
        with tempfile.TemporaryDirectory() as folder:
            installation.cutcard("backup", f"{folder}/backup")
            file.write_bytes(lzma.compress(Path(folder, "backup").read_bytes()))
    return json.loads(facts)


def main(folder):
    folder.mkdir(exist_ok=True)
    facts = {"sqlite": record(folder / "sqlite.backup.xz")}
    with Postgres() as postgres:
        url = postgres.create_database("cutcard")
        facts["postgres"] = record(folder / "postgres.backup.xz", DATABASE_URL=url)
    (folder / "installation.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--fill"]:
            print(json.dumps(fill_database()))
        case [folder]:
            main(Path(folder))
        case _:
            sys.exit(__doc__)
