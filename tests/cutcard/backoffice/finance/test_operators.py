import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from cutcard.web import cors
from settlement import players
from settlement.models import Currency, Operator
from tables.models import StaffAction
from tests.support.pages import said, text_of

OPERATORS = "/admin/settlement/operator/"
CURRENCIES = "/admin/settlement/currency/"


@pytest.fixture
def ama(staff_client, clock):
    return staff_client("Account manager", "ama")


def send(client, url, **fields):
    return client.post(url, {"reason": "Agreed.", **fields}, follow=True)


def test_a_key_is_shown_once_then_rotated_and_revoked(ama, clock):
    def works(key):
        return bool(players.authenticate_operator(key, clock()))

    shown = send(ama, f"{OPERATORS}new/", name="Casino")
    first, operator = shown.context["secret"], Operator.objects.get()
    url = f"{OPERATORS}{operator.pk}/"
    assert "no-store" in shown["Cache-Control"]
    assert first not in ama.get(f"{url}change/").text

    second = send(ama, f"{url}rotate/", hours=1).context["secret"]
    third = send(ama, f"{url}issue/").context["secret"]
    clock.advance(3599)
    assert works(first)
    clock.advance(1)
    assert not works(first)

    revoke = f"{url}revoke/?key={operator.keys.get(hint=second[:10]).pk}"
    send(ama, revoke)
    assert (works(second), works(third)) == (False, True)
    assert "has already ended" in said(send(ama, revoke))[0]
    assert "Casino 1 live" in text_of(ama.get(OPERATORS))
    assert not any(key in str(list(StaffAction.objects.values())) for key in (first, second, third))


@pytest.mark.parametrize("name", ["Casino", "CASINO"])
def test_two_operators_cannot_share_a_name(ama, name):
    send(ama, f"{OPERATORS}new/", name="Casino")

    assert "The operator “Casino” already exists." in text_of(send(ama, f"{OPERATORS}new/", name=name))
    with pytest.raises(CommandError, match="already exists"):
        call_command("addoperator", name)


def test_an_operators_origins_pass_cors_on_the_api_alone(ama, settings):
    def allowed(origin, path="/api/v1/tables"):
        headers = {"Origin": origin, "Access-Control-Request-Method": "GET"}
        return Client().options(path, headers=headers).get("Access-Control-Allow-Origin")

    settings.CORS_ALLOW_ALL_ORIGINS = False
    operator = Operator.objects.create(name="Casino")
    typed = "HTTPS://Casino.example:443/\r\nhttp://localhost:3000, https://casino.example"
    send(ama, f"{OPERATORS}{operator.pk}/edit/", name="Casino", origins=typed)
    cors.operator_origins.cache_clear()

    assert Operator.objects.get().origins == ["https://casino.example", "http://localhost:3000"]
    assert allowed("https://casino.example") == "https://casino.example"
    assert allowed("https://rival.example") is None
    assert allowed("https://casino.example", "/admin/login/") is None


@pytest.mark.parametrize("origin", ["*", "null", "casino.example", "https://casino.example/play", "ftp://a"])
def test_what_is_no_origin_is_refused(ama, origin):
    assert "is no origin" in text_of(send(ama, f"{OPERATORS}new/", name="Casino", origins=origin))


def test_a_currency_is_added_once(ama):
    send(ama, f"{CURRENCIES}new/", code="JPY", decimals=0, multiplier="150")
    again = send(ama, f"{CURRENCIES}new/", code="JPY", decimals=2, multiplier="1")

    assert "already exists" in text_of(again)
    assert "JPY 0 150 JPY" in text_of(ama.get(CURRENCIES))


@pytest.mark.parametrize(
    "bad", [{"code": "jpy"}, {"code": "A/B"}, {"decimals": 9}, {"multiplier": "0"}, {"multiplier": "NaN"}]
)
def test_a_bad_currency_is_refused(ama, bad):
    response = send(ama, f"{CURRENCIES}new/", **{"code": "JPY", "decimals": 0, "multiplier": "150"} | bad)

    assert list(response.context["form"].errors) == list(bad)


def test_a_currency_in_use_keeps_its_decimals(alice, ama):
    refused = send(ama, f"{CURRENCIES}FUN/edit/", decimals=0, multiplier="1")
    assert said(refused) == ["FUN has players, so its decimals cannot change."]

    send(ama, f"{CURRENCIES}FUN/edit/", code="OTHER", decimals=2, multiplier="2.5")

    assert [(each.code, each.scale) for each in Currency.objects.all()] == [("FUN", 250)]
    assert StaffAction.objects.get(action="change currency").after["multiplier"] == "2.5"
