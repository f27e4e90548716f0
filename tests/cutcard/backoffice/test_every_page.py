"""What holds for every page, whoever adds it: the list comes from the back office's own URLs."""

import re
from itertools import product

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.db import DatabaseError, connection, transaction
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext

from rounds.models import Event, Revision, Round
from settlement.models import Bet, Entry, Operator
from tables.models import StaffAction
from tests.support.back_office import MARKUP, Floor, pages
from tests.support.english import english_in
from tests.support.tabs import Forms

OWN = "index|security|new_app|new_recovery_codes|password_change|password_change_done"
LOOKING = (
    "board|finance_search|report_.*|.*_changelist|.*_change|settlement_dispute_movements|.*_mapping_file"
)
ROUNDS = "board|finance_search|rounds_.*_change(list)?"
OPENING = "rounds_(blackjack)?round_dispute"
FINDINGS = f"rounds_blackjackround_(fix|rule)|{OPENING}"
TABLES = f"{ROUNDS}|tables_table_change(list)?"
ACCOUNTS = "settlement_(operator|portallogin|currency)_"
ALLOWED = {
    "Table admin": f"{OWN}|{ROUNDS}|tables_(?!staffaction).*|rounds_blackjackround_retry|{OPENING}",
    "Finance": f"{OWN}|{TABLES}|(?!{ACCOUNTS}(?!change))settlement_.*|finance_.*|report_.*|{FINDINGS}",
    "Account manager": f"{OWN}|{TABLES}|{ACCOUNTS}.*|settlement_monthlystatement_change(list)?",
    "Auditor": f"{OWN}|{LOOKING}",
    None: OWN,
}
#: The words in what `Floor`'s people typed and its studios and cameras sent.
TYPED = {
    "Casino",
    "Studio",
    "Saw",
    "the",
    "footage",
    "card",
    "fields",
    "lifetime",
    "misread",
    "phase",
    "set",
    "superuser",
    "support",
    "test",
}
HISTORY = (Event, Round, Revision, Bet, Entry, StaffAction)


@pytest.fixture
def floor(make_studio, clock):
    return Floor(make_studio, clock)


def rows(*models):
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def everything():
    """Leaves out second factors, since opening the page that sets one up makes an unconfirmed one."""
    return rows(
        *(
            model
            for model in apps.get_models()
            if re.match("tables|rounds|settlement|auth", model._meta.label)
            and model.__module__ != "tables.models.second_factors"
        )
    )


@pytest.mark.usefixtures("same_frame")
def test_a_role_opens_its_own_pages_and_is_neither_offered_nor_let_into_any_other(floor, staff_client):
    clients, every_page = {role: staff_client(role) for role in ALLOWED}, list(pages())
    before = everything()
    for role, client in clients.items():
        check_role(role, client, every_page)
    assert everything() == before


def check_role(role, client, every_page):
    wrong, statuses, offered = [], {}, {}
    for page in every_page:
        response = client.get(page.url)
        status = statuses[page.url] = response.status_code
        if re.fullmatch(ALLOWED[role], page.name):
            is_right = status in (200, 302, 405)
        else:
            posted = client.post(page.url, {"reason": "Why not?", "text": "A note."}).status_code
            is_right = status in (403, 405) and posted in (403, 405) and 403 in (status, posted)
        if not is_right:
            wrong.append((page.name, status))
        if status == 200:
            for link in re.findall(r'<a [^>]*href="(/admin/[^"#]*)', response.text):
                offered.setdefault(re.sub(r"\d+|\?.*", "", link), (link.replace("&amp;", "&"), page.name))
    assert wrong == [], role

    assert len(offered) > 15 or role is None, role
    statuses |= {link: client.get(link).status_code for link, _ in offered.values() if link not in statuses}
    assert [each for each in offered.values() if statuses[each[0]] not in (200, 302)] == [], role


def test_without_signing_in_fully_every_page_asks_for_that(floor, staff_client):
    stranger, with_only_a_password = Client(), Client()
    with_only_a_password.force_login(staff_client("superuser").user)
    for client, page in product([stranger, with_only_a_password], pages()):
        for response in (client.get(page.url), client.post(page.url, {"reason": "Why not?"})):
            assert response.url.startswith("/admin/login/"), page.name


def check_text_stays_text_no_address_can_run_script_and_every_form_has_its_key(responses):
    showing, has_key = 0, {}
    for page, response in responses.items():
        assert response.status_code in (200, 302, 405), page.name
        if response["Content-Type"] == "application/json":
            continue
        body = response.text
        assert "<i id=x" not in body, page.name
        assert not re.search(r"""(href|src|action)=["']?\s*javascript:""", body), page.name
        assert not re.search(r"<script(?![^>]*\b(src=|type=\"application/json))", body), page.name
        showing += "&lt;i id=x&gt;" in body
        policy = dict(part.split(maxsplit=1) for part in response["Content-Security-Policy"].split(";"))
        assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
        assert "unsafe-inline" not in policy["script-src"]
        for form in Forms(body).by_id.values():
            # A list's own form only leads to another page.
            if form.attributes.get("method") == "post" and form.attributes.get("id") != "changelist-form":
                has_key[form.attributes.get("action") or page.url] = "key" in form.values
    assert showing > 30
    assert sum(has_key.values()) > 35
    djangos_own = {
        "/admin/logout/",
        "/admin/password_change/",
        "/admin/second-factor/leave/",
        "/admin/language/",
    }
    assert {url for url in has_key if not has_key[url]} == djangos_own


def test_every_page_is_safe_is_translated_and_makes_no_more_queries_as_the_data_grows(floor, staff_client):
    client, responses = staff_client("superuser"), {}

    def counts():
        for page in pages():
            search = {"q": MARKUP + "1"} if page.name == "finance_search" else None
            with CaptureQueriesContext(connection) as queries:
                responses[page] = client.get(page.url, search)
            yield page.name, len(queries)

    client.get("/admin/")  # fills the process's caches
    before = dict(counts())
    check_text_stays_text_no_address_can_run_script_and_every_form_has_its_key(responses)
    floor.grow()
    responses.clear()
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "zh-hans"
    assert {name: (before[name], count) for name, count in counts() if count > before[name]} == {}
    check_no_english({page.url: response for page, response in responses.items()})


def check_no_english(responses):
    shown = {url: english_in(each.text) - TYPED for url, each in responses.items() if each.status_code == 200}
    assert len(shown) > 15
    found = [f"{url} shows {sorted(words)}" for url, words in shown.items() if words]
    assert not found, "\n".join(found)


def test_the_portal_in_chinese_has_no_english(floor, portal_client):
    client = portal_client(Operator.objects.earliest("pk"))
    urls = [page.url.replace("/admin/", "/operator/") for page in pages()]
    check_no_english({url: client.get(url, headers={"Accept-Language": "zh-CN"}) for url in urls})


@pytest.mark.usefixtures("same_frame")
@pytest.mark.both_databases
def test_nonsense_in_an_address_or_a_form_is_never_a_crash(floor, staff_client):
    """NUL troubles only PostgreSQL. A huge number troubles both, in different ways."""
    client = staff_client("superuser")
    for page in pages():
        shown = client.get(page.url).text
        names = {*re.findall(r'name="([^"]+)"', shown), *re.findall(r"[?;](\w+)=", shown), "before"}
        for nonsense in ("\x00", "9" * 30) if connection.vendor == "postgresql" else ["9" * 30]:
            values = dict.fromkeys(names, nonsense)
            assert client.get(page.url.partition("?")[0], values).status_code < 500
            assert client.post(page.url, values | {"reason": ""}).status_code < 500


def test_not_even_a_superuser_has_a_way_to_edit_or_delete_history(floor, staff_client):
    client, before = staff_client("superuser"), rows(*HISTORY)
    for model in HISTORY:
        base, pk = f"/admin/{model._meta.app_label}/{model._meta.model_name}/", before[model][0]["id"]
        for path in ("", "add/", f"{pk}/change/", f"{pk}/delete/"):
            answer = client.post(
                base + path, {"post": "yes", "action": "delete_selected", "_selected_action": pk}
            )
            assert answer.status_code in (404, 405)
    assert rows(*HISTORY) == before


def test_no_model_has_djangos_generic_forms(staff_client):
    request = RequestFactory().get("/")
    request.user = staff_client("superuser").user
    for model, pages_of_model in admin.site._registry.items():
        assert [name for name, held in pages_of_model.get_model_perms(request).items() if held] == ["view"], (
            model
        )


@pytest.mark.both_databases
def test_the_database_itself_keeps_the_staff_log(studio):
    assert StaffAction.objects.exists()
    for change in (lambda: StaffAction.objects.update(reason=""), StaffAction.objects.all().delete):
        with pytest.raises(DatabaseError), transaction.atomic():
            change()
