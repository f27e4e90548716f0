"""Search, sorting and filters on the stock lists."""

import html
import re
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection

from rounds import pausing
from settlement import adjustments, operators
from settlement.models import Currency, Operator
from tables import alerts
from tables.models import AlertChannel, Incident, SourceTable
from tests.support.back_office import Floor, text_of
from tests.support.studio import Bettor

ADJUSTMENTS = "/admin/settlement/adjustment/"
ALERTS = "/admin/tables/alertchannel/"
CURRENCIES = "/admin/settlement/currency/"
INCIDENTS = "/admin/tables/incident/"
OPERATORS = "/admin/settlement/operator/"
SOURCES = "/admin/tables/source/"
SOURCE_TABLES = "/admin/tables/sourcetable/"
STAFF = "/admin/auth/user/"
TABLES = "/admin/tables/table/"
LISTS = (ADJUSTMENTS, ALERTS, CURRENCIES, INCIDENTS, OPERATORS, SOURCES, SOURCE_TABLES, STAFF, TABLES)


class Reader:
    """Uses a list as a person does: by the links that its page offers."""

    def __init__(self, client, url, show=str):
        self.client, self.url, self.show = client, url, show

    def rows(self, query=""):
        return [self.show(row) for row in self.client.get(self.url + query).context["cl"].result_list]

    def search(self, text):
        return self.rows(f"?q={text}")

    def click(self, *labels):
        """Return the rows after following the link of each heading, filter or tab in turn."""
        query = ""
        for label in labels:
            page = self.client.get(self.url + query).text
            query = html.unescape(re.search(rf'<a href="(\?[^"]*)"[^>]*>\s*{label}\s*</a>', page)[1])
        return self.rows(query)


@pytest.fixture
def root(staff_client):
    return staff_client("superuser")


def test_currencies_are_searched_and_sorted(root):
    Currency.objects.bulk_create([Currency("XAA", 8, 1), Currency("XAB", 0, 5)])
    currencies = Reader(root, CURRENCIES)
    assert currencies.search("xa") == ["XAA", "XAB"]
    assert currencies.click("Decimals", "Decimals")[0] == "XAA"
    assert "XAB 0 5 XAB Edit" in text_of(root.get(f"{CURRENCIES}XAB/change/", follow=True))


def test_operators_are_searched_and_sorted(root, studio):
    Operator.objects.create(name="Zenith", origins=["https://play.example"])
    operators.issue_key(Operator.objects.create(name="Apex"), act=studio.act())
    found = Reader(root, OPERATORS)
    assert found.rows() == ["Apex", "Zenith"]
    assert found.search("zen") == found.search("play.example") == ["Zenith"]
    assert found.click("Keys") == ["Zenith", "Apex"]
    assert "Apex 1 live — Zenith no live key https://play.example" in text_of(root.get(OPERATORS))


def test_adjustments_that_await_approval_come_first(root, studio, staff):
    mei, players = staff("mei"), {name: Bettor(studio, name).player for name in ("zoe", "bob")}
    for name, amount, reason in [
        ("zoe", 500_000, "A jackpot."),
        ("bob", 1, "Goodwill."),
        ("zoe", 2, "Typo."),
    ]:
        adjustments.adjust(players[name], amount=amount, key=uuid4(), act=studio.act(mei, reason))
    found = Reader(root, ADJUSTMENTS, lambda row: row.amount)
    assert found.rows() == found.search("mei") == [500_000, 2, 1]
    assert found.search("bob") == found.search("goodwill") == [1]
    assert found.click("Player") == [1, 2, 500_000]
    assert found.click("awaiting approval") == [500_000]


def test_staff_are_searched_sorted_and_filtered(root, clock):
    User.objects.create(username="abe", is_active=False, last_login=clock())
    User.objects.create(username="zed", first_name="Mei").groups.add(Group.objects.get(name="Auditor"))
    staff = Reader(root, STAFF)
    assert staff.rows()[-2:] == ["zed", "abe"]
    assert staff.search("mei") == staff.click("Auditor") == ["zed"]
    assert staff.rows("?is_active__exact=0") == ["abe"]
    assert staff.click("Last sign-in")[0] == "zed"  # who has never signed in


def test_sources_are_searched_sorted_and_filtered(root, make_studio):
    first, second = make_studio(), make_studio(table="B002")
    first.set_source(name="Harbour", trust="manual")
    second.set_source(name="Summit", trust="trusted")
    first.send("card", {"pos": "nowhere"})
    sources = Reader(root, SOURCES)
    assert sources.rows() == ["Harbour", "Summit"]
    assert sources.search("summ") == sources.click("Trusted") == ["Summit"]
    assert sources.click("Open incidents") == ["Summit", "Harbour"]


def test_tables_are_searched_sorted_and_filtered(root, make_studio):
    baccarat = make_studio(table="T1")
    make_studio(table="T2", game="niuniu").set_source(name="Summit")
    pausing.pause(source=baccarat.source, act=baccarat.act())
    tables = Reader(root, TABLES)
    assert tables.search("summit") == tables.search("t2") == tables.click("Niuniu") == ["T2"]
    assert tables.click("Game", "Game") == ["T2", "T1"]
    assert re.search("T1 .* Paused .* T2 .* open", text_of(root.get(TABLES)))


def test_source_tables_are_searched_sorted_and_filtered(root, studio, make_studio):
    make_studio(table="U1", beside=studio, bind=False).info(name="Jade room")
    other = make_studio(table="U2", game="niuniu", bind=False)
    found = Reader(root, SOURCE_TABLES, lambda row: row.name)
    assert found.rows() == ["U2", "U1"]
    assert found.click("Source table") == ["U1", "U2"]
    assert found.search("jade") == ["U1"]
    assert found.click("Niuniu") == found.click(other.source.name) == ["U2"]
    assert found.click("Bound") == found.rows("?bound") == found.rows("?bound=1&q=B0") == ["B001"]


def test_incidents_are_searched_sorted_and_filtered(root, make_studio):
    first, second = make_studio(), make_studio(table="B002")
    for studio in (first, second, second):
        studio.send("card", {"pos": "nowhere"})
    found = Reader(root, INCIDENTS, lambda row: row.source_table.name)
    assert found.rows() == found.search("invalid event") == ["B002", "B001"]
    assert found.search("b001") == found.click(first.source.name) == ["B001"]
    assert found.click("Times") == ["B001", "B002"]
    assert found.click("Resolved") == []
    assert "None has been resolved" in text_of(root.get(f"{INCIDENTS}?resolved"))
    assert "Nothing matches" in text_of(root.get(f"{INCIDENTS}?q=zzz"))


def test_alert_channels_are_never_searched_or_sorted_by_a_webhooks_url(root, studio):
    for address in ("https://hooks.example/secret-b", "https://hooks.example/secret-a", "ops@example.com"):
        kind = "email" if "@" in address else "webhook"
        alerts.add_channel(AlertChannel(kind=kind, address=address), act=studio.act())
    channels = Reader(root, ALERTS, lambda row: row.address[-1])
    assert channels.search("example") == channels.click("Email") == ["m"]
    assert channels.search("secret") == []
    assert channels.click("Channel") == ["a", "b", "m"]  # webhooks tie, so the newest is first
    assert channels.click("Channel", "Channel") == ["m", "a", "b"]


@pytest.mark.parametrize(
    ("url", "model", "action", "page"),
    [
        (INCIDENTS, Incident, "resolve_selected", "resolve/?incident="),
        (SOURCE_TABLES, SourceTable, "bind_selected", "bind/?source_table="),
    ],
)
def test_a_selection_only_leads_to_the_page_that_asks_for_a_reason(
    make_studio, staff_client, root, url, model, action, page
):
    make_studio(bind=False).send("card", {"pos": "nowhere"})
    pk = model.objects.get().pk
    sent = {"action": action, "index": 0, "_selected_action": pk}
    assert root.post(url, sent).url == f"{url}{page}{pk}"
    assert staff_client("Auditor").post(url, sent).status_code == 405
    for nonsense in ("\0", "9" * 30, "x"):
        assert root.post(url, sent | {"_selected_action": nonsense}).status_code == 400
    root.post(url, sent | {"action": "delete_selected", "post": "yes"})
    assert model.objects.exists()


def test_only_declared_filters_narrow_a_list(make_studio, clock, root):
    Floor(make_studio, clock)
    for url, lookup in [
        (ALERTS, "address__startswith"),
        (ALERTS, "signing_secret__startswith"),
        (SOURCES, "mqtt_password__exact"),
        (SOURCE_TABLES, "source__mqtt_password"),
        (OPERATORS, "keys__digest__startswith"),
        (STAFF, "password__startswith"),
        (TABLES, "shown__contains"),
        (INCIDENTS, "before"),
        (ADJUSTMENTS, "pending_before"),
    ]:
        found = Reader(root, url)
        assert found.rows(f"?{lookup}=zzz") == found.rows() != []
    for model, pages in admin.site._registry.items():
        assert not [
            field.name for field in model._meta.fields if pages.lookup_allowed(f"{field.name}__gt", "")
        ]


@pytest.mark.both_databases
@pytest.mark.filterwarnings("ignore:Pagination may yield")  # from the autocomplete view, which no page uses
@pytest.mark.usefixtures("same_frame")
def test_nonsense_in_any_one_parameter_is_never_a_crash(make_studio, clock, root):
    Floor(make_studio, clock)
    values = ["9" * 30, '" ' + "a " * 2000]  # each database has its own limits on numbers and on terms
    if connection.vendor == "postgresql":
        values += ["\0", "-1"]
    for url in LISTS:
        page = root.get(url)
        filters = [name for each in page.context["cl"].filter_specs for name in each.expected_parameters()]
        shared = ["o", "p"] if url == INCIDENTS else []  # which every list reads with the same code
        for name in ("q", *filters, *shared):
            for nonsense in values:
                answer = root.get(url, {name: nonsense})
                assert answer.status_code == 200 or answer.url == f"{url}?e=1", (url, name)
        assert root.get(url, {"e": 1}).status_code == 200
        every_column = ".".join(map(str, range(10)))
        assert root.get(url, {"o": every_column, "_popup": 1, "_to_field": "x", "e": 1}).status_code == 200
    field = {"app_label": "tables", "model_name": "incident", "field_name": "source"}
    assert root.get("/admin/autocomplete/", field | {"term": "\0"}).status_code == 200


def test_a_currencys_own_page_shows_that_currency_alone(staff_client):
    Currency.objects.bulk_create([Currency("USD", 2, 1), Currency("USDT", 6, 1)])
    page = staff_client("Finance").get(f"{CURRENCIES}USD/change/")
    assert [currency.code for currency in page.context["cl"].result_list] == ["USD"]


def test_a_whole_list_does_not_offer_to_show_all(staff_client):
    assert "Show all" not in staff_client("Finance").get(CURRENCIES).text
