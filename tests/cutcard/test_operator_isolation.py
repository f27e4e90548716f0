"""No operator sees another's data. The routes come from the URLconf, so a new one is walked at once.

Every text of the owner's has "zebra" in it. Its rival asks for those rows in every way that it can.
"""

import re
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from django.db import transaction
from django.urls import get_resolver

from rounds import binding
from settlement import operators
from settlement.disputes import cases
from settlement.models import Currency, LimitSet, Operator, OperatorKey
from tests.support.api import Api
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor
from tests.support.tabs import Forms

PORTAL, API = "/operator/", "/api/v1/operator/"
WRITES = ("POST", "PUT", "PATCH", "DELETE")
#: Pages about signing in, and routes of Django's and the theme's. Not even the owner sees a row there.
NO_ROWS = {
    f"{PORTAL}{page}/"
    for page in (
        *(
            "login",
            "logout",
            "second-factor",
            "second-factor/leave",
            "password_change",
            "password_change/done",
        ),
        *(
            "security",
            "security/app",
            "security/codes",
            "jsi18n",
            "language",
            "search",
            "settlement",
            "nowhere",
        ),
    )
}
#: Filters whose values name nobody's row.
NEUTRAL = {"first", "last", "status", "game", "cause", "standing", "floor", "tab", "show", "name", "state"}


def routes(patterns, prefix="/"):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from routes(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]


class Owner:
    """An operator with one of everything: at a table and in a currency of its own, and at shared ones."""

    def __init__(self, make_studio, shared):
        self.studio = make_studio(table="ZEBRA1", trust="trusted", bind=False)
        binding.bind(self.studio.source_table, code="ZEBRA1", private=True, act=shared.act())
        currency = Currency.objects.create(code="ZEBRA")
        self.operator = Operator.objects.create(
            name="Okapi", tables=["ZEBRA1"], revenue_share=10, billing_currency=currency
        )
        LimitSet.objects.create(operator=self.operator, currency=currency, name="zebra", min=1, max=10**6)
        self.api = Api(operators.issue_key(self.operator, act=shared.act()))
        self.spare_key = OperatorKey.objects.get(
            digest=OperatorKey.digest_of(self.api.post("operator/keys", {}).json()["key"])
        )
        OperatorKey.objects.filter(pk=self.spare_key.pk).update(hint="op_zebra")
        self.bettor = Bettor(self.studio, "zebra-1", funds=10**6, currency="ZEBRA", operator="Okapi")
        self.sharer = Bettor(shared, "zebra-2", funds=10**7, operator="Okapi")

    def play(self):
        """Win much, withdraw it all, and lose it to a correction, which leaves a debt."""
        self.studio.open()
        for bettor in (self.bettor, self.sharer):
            bettor.bet(self.studio.round, key="zebra-slip", banker=200_000)
            assert bettor.refusal(self.studio.round, key="zebra-refused", banker=10**9)
        self.studio.result(BANKER_SIX)
        for bettor in (self.bettor, self.sharer):
            bettor.withdraw(bettor.balance)
        self.studio.correct(PLAYER_NINE)
        cases.contest(self.bettor.player, self.studio.round, message="zebra", now=self.studio.clock())
        self.call = self.refused_rollback()

    def refused_rollback(self):
        """It is in no ledger row, so the books agree although the owner's wallet is not seamless."""
        now = self.studio.clock()
        make = partial(
            self.bettor.player.wallet_calls.create, operator=self.operator, round=self.studio.round
        )
        debit = make(
            key="zebra-debit", name="debit", amount=1, state="rolled_back", created_at=now, ended_at=now
        )
        call = make(key="zebra-call", name="rollback", amount=1, state="refused", created_at=now, debit=debit)
        call.tries.create(outcome="refused", text="zebra", at=now)
        return call

    def url(self, route):
        """Fill a route's parameters with the owner's rows. One that is not listed here fails the test."""
        player, round_ = self.bettor.player, self.studio.round
        values = {
            "players/<str:external_id>": player.external_id,
            "tables/<str:code>": "ZEBRA1",
            "rounds/<int:id>": round_.pk,
            "keys/<int:id>": self.spare_key.pk,
            "player/<int:pk>": player.pk,
            "bet/<int:pk>": self.bettor.bets[0].pk,
            "refusedbet/<int:pk>": player.refused_bets.get().pk,
            "entry/<int:pk>": player.entries.earliest("pk").pk,
            "walletcall/<int:pk>": self.call.pk,
            "round/<int:pk>": round_.pk,
            "monthlystatement/<slug:pk>": f"S{self.studio.clock():%Y%m}-{self.operator.pk}",
        }
        route = re.sub(r"\^\(\?P<app_label>.*", "settlement/", route).replace("(?P<url>.*)$", "nowhere/")
        url = re.sub(r"([\w-]+/)<.*?>", lambda found: f"{found[1]}{values[found[0]]}", route)
        assert not set("<(") & set(url), route
        return url

    def filters(self):
        """The values that name the owner's rows, by the parameter that takes them."""
        player, round_ = self.bettor.player, self.studio.round
        return {
            "operator": [self.operator.pk],
            "player": [player.pk],
            "round": [round_.pk],
            "table": [round_.table_id],
            "key": [round_.key],
            "currency": ["ZEBRA"],
            "id": ["zebra"],
            "external_id": [player.external_id],
            "call": [self.call.key],
            "q": [
                player.external_id,
                round_.key,
                self.bettor.bets[0].pk,
                "zebra-slip",
                "zebra-refused",
                "funds",
                self.call.key,
            ],
        }


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def shown(response):
    """Return all of an answer but the places where a page repeats the request, and its random tokens."""
    text = re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", response.text)
    for name, value in response.wsgi_request.GET.items():
        text = text.replace(f"{name}={value}", "").replace(f'name="{name}" value="{value}"', "")
    return text + response.get("Location", "") + response.get("Content-Disposition", "")


def has_rows(response):
    return response.status_code == 200 and "zebra" in shown(response).lower()


def leaks(response):
    return response.status_code >= 500 or bool(re.search("zebra|okapi", shown(response), re.IGNORECASE))


def api_faults(route, owner, rival_api, day):
    """Yield each call that is not a 404 for the owner's row, or that lists any of its rows."""
    url = owner.url(route)
    query = day | {name: values[0] for name, values in owner.filters().items() if name != "currency"}
    for method in ("GET", *WRITES):
        with undone():
            rivals = rival_api.http.generic(method, url, query_params=query)
            own = owner.api.http.generic(method, url, query_params=day)
        if own.status_code == 405:
            is_right = rivals.status_code == 405
        elif url != route:
            is_right = rivals.status_code == 404 != own.status_code
        else:
            is_right = not leaks(rivals) and (method != "GET" or has_rows(own))
        if not is_right:
            yield method, url, rivals.status_code, own.status_code


def queries_for(route, owner, own_reader):
    """Check that the owner sees its rows on a page, and return the queries that name them there."""
    url, filters, queries = owner.url(route), owner.filters(), [{}]
    own = own_reader.get(url, {"q": "zebra-slip", "currency": "ZEBRA"})
    assert has_rows(own), url
    if url == route:
        names = {"operator", "player", "round"}
        for form in Forms(own.text).by_id.values():
            if not form.attributes.get("method") and form.attributes.get("action", url) == url:
                names |= set(form.values)
        queries += [{name: value} for name in sorted(names - NEUTRAL) for value in filters[name]]
    if "format=csv" in own.text:
        assert has_rows(own_reader.get(url, {"currency": "ZEBRA", "format": "csv"})), url
        queries += [query | {"format": "csv"} for query in queries]
    return queries


def portal_faults(route, owner, reader, own_reader):
    """Yield each request that opens the owner's row, shows any of its rows, or finds the rival signed out."""
    url = owner.url(route)
    if url in NO_ROWS:
        queries, allowed = [{}], range(200, 500)
    else:
        queries, allowed = (
            queries_for(route, owner, own_reader),
            (404, 405) if url != route else (200, 404, 405),
        )
    for method, query in [*(("GET", query) for query in queries), *((method, {}) for method in WRITES)]:
        with undone():
            rivals = reader.generic(method, url, query_params=query)
        if leaks(rivals) or rivals.status_code not in allowed:
            yield method, url, query, rivals.status_code


def test_every_portal_url_and_operator_route_shows_a_rival_nothing(make_studio, clock, portal_client):
    clock.now = datetime(2031, 3, 10, 12, tzinfo=UTC)
    shared = make_studio(trust="trusted")
    owner, bettor = Owner(make_studio, shared), Bettor(shared, "heron", operator="Rival")
    rival = bettor.player.operator
    rival_api = Api(operators.issue_key(rival, act=shared.act()))
    shared.open()
    bettor.bet(banker=1000)
    owner.sharer.bet(banker=700)
    shared.result(BANKER_SIX)
    cases.contest(owner.sharer.player, shared.round, message="zebra", now=clock())

    every = list(routes(get_resolver().url_patterns))
    pages, calls = ([route for route in every if route.startswith(prefix)] for prefix in (PORTAL, API))
    assert (len(pages) > 30, len(calls) > 14) == (True, True)
    day = {"day": clock().date()}

    # A total has no text to look for. So the rival's lists must not change when the owner plays.
    def rivals_lists():
        reader = portal_client(rival)
        lists = [route for route in pages + calls if "<" not in route and route not in NO_ROWS]
        found = {url: (rival_api.http if url in calls else reader).get(url, day) for url in lists}
        return {url: re.sub(r'"cursor":\d+', "", shown(response)) for url, response in found.items()}

    before, then = rivals_lists(), clock.now
    owner.play()
    now, clock.now = clock.now, then
    assert rivals_lists() == before
    clock.now = now

    faults, own_reader = [], portal_client(owner.operator)
    for route in calls:
        faults += api_faults(route, owner, rival_api, day)
    for route in pages:
        faults += portal_faults(route, owner, portal_client(rival), own_reader)
    assert not faults, faults

    # A launch names its rows in the body. The owner's id for a player is only a new player of the rival's.
    who = {"external_id": owner.sharer.player.external_id, "currency": "FUN"}
    assert owner.api.post("operator/launch", who | {"table": "ZEBRA1"}).status_code == 201
    refused = rival_api.post("operator/launch", who | {"table": "ZEBRA1"})
    assert (refused.status_code, leaks(refused)) == (404, False)
    with undone():
        namesake = Api(rival_api.post("operator/launch", who).json()["token"])
        assert (namesake.read("bets")["results"], namesake.read("me/session")["net"]) == ([], 0)

    shared_round = f"/operator/rounds/round/{shared.round.pk}/change/"
    rivals = portal_client(rival).get(shared_round)
    assert "heron" in rivals.text
    assert not leaks(rivals)
    assert has_rows(own_reader.get(shared_round))
