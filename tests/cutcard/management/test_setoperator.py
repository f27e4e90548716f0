from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command

from common.errors import Refusal
from settlement import operators, players
from settlement.models import Currency, LimitSet, MonthlyStatement, Operator, Player
from tables.models import StaffAction, Table
from tables.staff_log import Act


@pytest.fixture
def casino(db):
    return Operator.objects.create(name="Lucky Casino")


@pytest.fixture
def euro(db):
    return Currency.objects.create(code="EUR")


def set_(*assignments, name="Lucky Casino"):
    call_command("setoperator", name, *(f"--set={each}" for each in assignments))
    return Operator.objects.get(name="Lucky Casino")


def refusal(*assignments, **options):
    with pytest.raises(CommandError) as refused:
        set_(*assignments, **options)
    return str(refused.value)


def limit_sets():
    rows = LimitSet.objects.order_by("pk")
    return list(rows.values_list("currency", "name", "min", "max", "chips", "is_default"))


@pytest.mark.both_databases
def test_settings_are_taken_as_typed_logged_once_and_cleared(casino, euro, make_studio, capsys):
    make_studio(table="B1")
    make_studio(table="VIP1")
    typed = [
        "Status = Suspended",
        "tables=ALL, vip1",
        "origins=HTTPS://Casino.example:443/, http://localhost:3000",
        "time-zone=america/new york",
        "sandbox=Yes",
        "credit_limit=1,250,000.50",
        "revenue_share=12.5 % eur",
    ]
    set_(*typed, name=" lucky  CASINO")
    casino = set_(*typed)

    assert capsys.readouterr() == ("", "")
    assert (casino.credit_limit, casino.revenue_share) == (Decimal("1250000.5"), Decimal("12.5"))
    assert (casino.all_tables, casino.tables, casino.zone.key) == (True, ["VIP1"], "America/New_York")
    entry = StaffAction.objects.get(target_type="settlement.operator")
    assert (entry.actor, entry.action) == ("Command line", "change operator")
    assert sorted(entry.changes) == [
        ("billing_currency", None, "EUR"),
        ("credit_limit", None, "1250000.5"),
        ("origins", [], ["https://casino.example", "http://localhost:3000"]),
        ("revenue_share", None, "12.5"),
        ("sandbox", False, True),
        ("status", "active", "suspended"),
        ("tables", [], ["VIP1"]),
        ("time_zone", None, "America/New_York"),
    ]

    casino = set_("tables=VIP1,B1,b1", "credit_limit=0", "revenue_share=0")
    assert (casino.all_tables, casino.tables) == (False, ["B1", "VIP1"])
    assert (casino.credit_limit, casino.revenue_share, casino.billing_currency) == (0, 0, euro)

    cleared = ("tables", "origins", "time_zone", "credit_limit", "revenue_share", "billing_currency")
    casino = set_(*(f"{name}=none" for name in cleared))
    assert [getattr(casino, name) for name in ("all_tables", *cleared)] == [
        False,
        [],
        [],
        "",
        None,
        None,
        None,
    ]


def test_a_share_always_has_a_billing_currency(casino):
    assert set_("revenue_share=10").billing_currency_id == "FUN"
    assert "A revenue share needs one" in refusal("billing_currency=none")
    set_("revenue_share=", "billing_currency=")

    Currency.objects.create(code="EUR")
    assert "Add --set billing_currency=CODE, one of EUR, FUN." in refusal("revenue_share=10")
    assert "It names EUR" in refusal("revenue_share=10 EUR", "billing_currency=FUN")
    assert set_("revenue_share=100%", "billing_currency=eur").billing_currency_id == "EUR"


def test_a_fault_is_named_in_one_line_and_nothing_is_changed(casino, euro, studio):
    set_("limit_set.EUR.vip.min=10", "limit_set.EUR.vip.max=500", "limit_set.EUR.vip.chips=10,100")
    Table.objects.create(code="BJ1", game="blackjack", terms=studio.table.terms)
    before = list(Operator.objects.values()), limit_sets(), StaffAction.objects.count()
    faults = {
        "sandbox": "sandbox: write it as NAME=VALUE",
        "colour=red": "colour: No such setting. An operator has: status, tables,",
        "wallet_url=http://a.example": "wallet_url: It must be https.",
        "wallet_url=http://localhost.a.example": "It must be https.",
        "wallet_url=a.example/wallet": "Write it as https://host/path",
        "wallet_url=https://a.example:0": "Write it as https://host/path",
        "wallet_url=https://a.example/a b": "Write it as https://host/path",
        "wallet_url=https://me:pw@a.example": "no user name, password, query or fragment",
        "wallet_url=https://a.example/?key=1": "no user name, password, query or fragment",
        "wallet_timeout=3000": "wallet_timeout: Write a number from 0 to 10",
        "wallet_timeout=0": "at least 0.1 seconds",
        "status=clo\nsed": "status: Write active or suspended, not “clo sed”.",
        "tables=": "Write all, none, or",
        "tables=all,B9,C9": "No table has the code B9 or C9.",
        "tables=bj1": "BJ1 takes no online bets.",
        "origins=/": "/ is no origin",
        "time_zone=Lisbon": "such as Europe/Lisbon",
        "time_zone=../UTC": "There is no time zone",
        "sandbox=": "Write true or false",
        "credit_limit=1,000": "could mark decimals or thousands",
        "credit_limit=1.000": "too many decimals. It can have 2.",
        "credit_limit=-1": "from 0 to 1,000,000,000,000",
        "credit_limit=NaN": "Write a number",
        "credit_limit=" + "9" * 40: "Write a number",
        "revenue_share=12,5%": "could mark decimals or thousands",
        "revenue_share=100.01": "from 0 to 100,",
        "revenue_share=5 USD": "There is no currency “USD”. Choose from EUR, FUN.",
        "limit_set.USD.vip.min=1": "limit_set.USD.vip: There is no currency",
        "limit_set.EUR.vip.least=1": "No such setting",
        "limit_set.EUR.new.min=1": "limit_set.EUR.new.max: A new limit set needs this.",
        "limit_set.EUR.vip.name=a/b": "Use up to 64 letters",
        "limit_set.EUR.vip.min=0": "The smallest amount is 0.01 EUR.",
        "limit_set.EUR.vip.min=0.001": "too many decimals",
        "limit_set.EUR.vip.min=501": "vip.min: 501.00 EUR is above the most stake, 500.00 EUR.",
        "limit_set.EUR.vip.max=50": "vip.chips: 100.00 EUR is above the most stake, 50.00 EUR.",
        "limit_set.EUR.vip.max=10000000000.01": "to 10,000,000,000.00,",
        "limit_set.EUR.vip.chips=1,2,3,4,5,6,7": "room for 6 chips",
        "limit_set.EUR.vip.chips=1,000": "Write a thousand as 1000",
        "limit_set.EUR.vip.chips=1, 2,50": "The comma in “2,50”",
        "limit_set.EUR.vip=": "write none to delete it",
        "limit_set.EUR.vop=none": "No such limit set. Lucky Casino has vip (EUR),",
    }
    for assignment, cause in faults.items():
        said = refusal("billing_currency=EUR", "limit_set.FUN.a.min=1", "limit_set.FUN.a.max=2", assignment)
        assert cause in said
        assert "\n" not in said
    assert refusal("sandbox=true", name="Nobody") == "There is no operator named Nobody."
    assert (list(Operator.objects.values()), limit_sets(), StaffAction.objects.count()) == before


@pytest.mark.both_databases
def test_limit_sets_are_added_made_default_and_deleted_once_no_player_has_them(casino, euro, clock):
    def limits(name, /, **values):
        return [f"limit_set.{name}.{field}={value}" for field, value in values.items()]

    Currency.objects.create(code="JPY", decimals=0, multiplier=150)
    rival = Operator.objects.create(name="Rival")
    set_(*limits("FUN.Low", min=3, max=4, default="on"), name="Rival")
    set_(
        *limits("eur.Low", min="0.5", max=100, default="true"),
        *limits("EUR.high roller", min=10, max="5 000", chips="100, 10, 50.5, 10"),
        *limits("JPY.Low", min=100, max="9000.00", default="true"),
    )
    assert "Only one can be" in refusal(*limits("EUR.low", default=1), *limits("EUR.high roller", default=1))
    assert "Low (EUR) already exists" in refusal(*limits("EUR.high roller", name="LOW"))
    set_(*limits("EUR.High Roller", default="true"))
    assert limit_sets() == [
        ("FUN", "Low", 300, 400, [], True),
        ("EUR", "Low", 50, 10_000, [], False),
        ("EUR", "high roller", 1000, 500_000, [1000, 5050, 10_000], True),
        ("JPY", "Low", 100, 9000, [], True),
    ]
    assert [
        entry.changes for entry in StaffAction.objects.filter(action="change limit set").order_by("pk")
    ] == [
        [("limit_set.EUR.Low.default", True, False)],
        [("limit_set.EUR.high roller.default", False, True)],
    ]
    with pytest.raises(Refusal, match="EUR has limit sets, so its decimals cannot change"):
        operators.save_currency(Currency(code="EUR", decimals=3), act=Act(None, clock()))

    players.register(casino, external_id="ann", currency=euro, now=clock())
    Player.objects.update(limit_set=casino.limit_sets.get(currency=euro, name="Low"))
    assert refusal("limit_set.EUR.low=none").startswith("1 player has the limit set Low (EUR).")
    Player.objects.update(erased_at=clock())
    set_("limit_set.EUR.low=none", "limit_set.JPY.low=None")
    assert [str(each) for each in casino.limit_sets.all()] == ["high roller (EUR)"]
    assert rival.limit_sets.count() == 1


@pytest.mark.both_databases
def test_a_currency_keeps_its_decimals_once_a_statement_is_due_in_it(casino, euro, clock):
    MonthlyStatement.objects.create(
        number="S1", operator=casino, month=clock(), issued_at=clock(), content={"billing_code": "EUR"}
    )
    with pytest.raises(Refusal, match="EUR has issued statements"):
        operators.save_currency(Currency(code="EUR", decimals=3), act=Act(None, clock()))
