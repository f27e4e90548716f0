"""Every page of the back office, found from its URLs, and enough data for each to show something."""

import html
import re
from typing import NamedTuple
from uuid import uuid4

from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from rounds import pausing
from rounds.blackjack import inbox, mapping_versions
from rounds.blackjack.field_mapping import FieldMapping
from settlement import adjustments, limit_sets, monthly_statements, operators, players, reprocessing
from settlement.disputes import cases
from settlement.models import (
    Currency,
    LimitSet,
    MonthlyStatement,
    Note,
    Operator,
    OperatorKey,
    Outcome,
    PortalLogin,
    WalletCall,
)
from settlement.wallets import outbox, remedies
from settlement.wallets.client import Answer
from tables import alerts
from tables.models import AlertChannel, Incident, SourceTable
from tests.support.blackjack import Camera, encode, overpaid
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

MARKUP = "<i id=x>'\"&"
SCRIPT_URL = "javascript:alert(1)"
#: Signing in and out, and routes of Django's and the theme's that are no page.
NOT_PAGES = {None, "login", "logout", "leave", "second_factor", "app_list"}
NOT_PAGES |= {"search", "autocomplete", "jsi18n", "set_language", "view_on_site"}
ABOUT_A_FINDING = {f"settlement_dispute_{name}" for name in ("confirm", "dismiss", "fix")}


class Page(NamedTuple):
    name: str
    url: str
    model: type | None


def pages():
    """Yield every page of the back office. A page about one row uses its model's oldest row."""
    models = {f"{model._meta.app_label}/{model._meta.model_name}/": model for model in admin.site._registry}
    for entry in admin.site.get_urls():
        model = models.get(str(entry.pattern))
        for pattern in getattr(entry, "url_patterns", [entry]):
            if pattern.name not in NOT_PAGES:
                args = [_oldest_row(model, pattern.name)] if pattern.pattern.converters else []
                yield Page(
                    pattern.name, reverse(f"admin:{pattern.name}", args=args) + _query(pattern.name), model
                )


def _oldest_row(model, name):
    if model is MonthlyStatement:  # a draft, which is not stored
        operator = Operator.objects.earliest("pk")
        return model.number_of(operator, monthly_statements.current_month(operator, timezone.now()))
    which = {"kind": "finding"} if name in ABOUT_A_FINDING else {}
    return model.objects.filter(**which).earliest("pk").pk


def _query(name):
    if name == "settlement_operator_revoke":
        return f"?key={OperatorKey.objects.earliest('pk').pk}"
    if re.fullmatch("settlement_operator_(edit|default|delete)_limit_set", name):
        return f"?set={LimitSet.objects.earliest('pk').pk}"
    if name == "tables_sourcetable_bind":
        return "?" + "&".join(f"source_table={row.pk}" for row in SourceTable.objects.filter(table=None))
    if name == "tables_incident_resolve":
        return "?" + "&".join(f"incident={row.pk}" for row in Incident.objects.all())
    return ""


def text_of(response):
    """The words of a page's own content."""
    assert response.status_code == 200, response
    body = response.text.partition('<div id="main"')[2] or response.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


class Floor:
    """A busy day, with markup in every text that somebody outside or inside could write."""

    def __init__(self, make_studio, clock):
        self.make_studio, self.clock, self.size = make_studio, clock, 0
        self.first = None
        self.grow()

    def grow(self):
        """Add one more of everything to the lists and to the oldest rows' pages."""
        self.size += 1
        name = f"{MARKUP}{self.size}"
        clerk = User.objects.create(username=name, first_name=MARKUP, is_staff=True)
        studio = self.make_studio(table=f"B{self.size}")
        studio.set_source(name=name, replay_url=SCRIPT_URL, mqtt_username=MARKUP, mqtt_url="mqtt://localhost")
        first = self.first = self.first or studio
        act = studio.act(clerk, reason=MARKUP)
        self.make_studio(table=f"U{self.size}", beside=first, bind=False).info(name=MARKUP)

        for each in dict.fromkeys([first, studio]):
            self._misread_round(each, f"{name}-{each.name}", act)
        studio.send("card", {"pos": MARKUP})
        pausing.pause(table=studio.table, act=act)
        pausing.resume(table=studio.table, act=act)
        alerts.add_channel(AlertChannel(kind="email", address=f"{name}@example.com"), act=act)
        camera = Camera(self.clock)
        camera.play(overpaid())
        camera.post({"id": MARKUP})
        self._mapped_camera(first.source, act)
        self._stuck_calls(f"{name}-seamless", act)

    def _mapped_camera(self, source, act):
        """Add a message that a new field mapping reads, with a note, a finding and an unused field."""
        sent = overpaid(lifetime=MARKUP, **{f"BETS{MARKUP}": [MARKUP]})
        sent[f"{MARKUP}{self.size}"] = sent.pop("phase")
        inbox.receive(source, "BJ9", encode(sent), now=act.now)
        mapping_versions.save(source, FieldMapping({"round.phase": f"{MARKUP}{self.size}"}), act=act)
        reprocessing.start(source, since=None, act=act)
        reprocessing.work(self.clock)

    def _stuck_calls(self, name, act):
        """Add a debt, and a call that is on hold. The oldest call gets one more answer."""
        operator = Operator.objects.create(name=name, wallet_url="https://wallet.example")
        player, _ = players.register(operator, external_id=name, currency=Currency.objects.get(), now=act.now)
        for amount in (-100, 60_000):
            adjustments.adjust(player, amount=amount, key=uuid4(), act=act)
        refusal = Answer(Outcome.REFUSED, MARKUP, 402)
        claimed = [call for call, _ in outbox.claim(operator, limit=2, now=act.now)]
        tried = [WalletCall.objects.earliest("pk"), *claimed]
        outbox.record([outbox.Try(call, refusal, act.now) for call in tried], now=act.now)
        remedies.close(claimed[1], act=act)

    def _misread_round(self, studio, name, act):
        dealer = {"id": name, "name": MARKUP, "photoUrl": f"https://example.com/{MARKUP}"}
        video = [{"protocol": "hls", "auth": "none", "url": url} for url in (SCRIPT_URL, dealer["photoUrl"])]
        studio.info(name=MARKUP, dealer=dealer, video=video)
        studio.open(dealer=dealer)
        bettors = [Bettor(studio, f"{name}-{n}", operator=name) for n in range(2)]
        for bettor in bettors:
            bettor.bet(key=MARKUP, banker=1000, tie=100)
            assert bettor.refusal(banker=10**9)
        studio.result(BANKER_SIX)
        studio.correct(PLAYER_NINE)
        studio.send("round.cancel", {"reason": "other", "note": MARKUP})
        player = bettors[0].player
        Note.objects.create(dispute=studio.dispute, text=MARKUP, by=act.by, at=act.now)
        cases.contest(player, studio.round, message=MARKUP, now=self.clock())
        adjustments.adjust(player, amount=500_000, key=uuid4(), act=act)
        operators.issue_key(player.operator, act=act)
        first = Operator.objects.earliest("pk")
        limit_sets.add(first, player.currency, {"name": f"set {player.pk}", "min": 1, "max": 2}, act=act)
        reader = User.objects.create(username=f"{name}-{studio.name}", first_name=MARKUP)
        PortalLogin.objects.create(user=reader, operator=player.operator)
        studio.open()
        bettors[1].bet(player=500)
