"""An operator with something to bill, in March 2031."""

from datetime import UTC, date, datetime
from decimal import Decimal

from settlement import monthly_statements
from settlement.models import Currency, Operator
from tests.support.studio import BANKER_SIX, Bettor

MARCH, APRIL, MAY = (date(2031, month, 1) for month in (3, 4, 5))
#: Each one's decimals and multiplier.
CURRENCIES = {"EUR": (2, "1"), "VND": (0, "25000"), "BTC": (8, "0.00001")}


class Billed:
    """It pays 12.5% in euros, and its players have a table of their own."""

    def __init__(self, make_studio, clock, *, name="Casino", table="B001", time_zone="UTC"):
        clock.now = datetime(2031, 3, 1, tzinfo=UTC)
        for code, (decimals, multiplier) in CURRENCIES.items():
            Currency.objects.get_or_create(code=code, decimals=decimals, multiplier=multiplier)
        self.clock, self.studio = clock, make_studio(table=table, trust="trusted")
        self.operator = Operator.objects.create(name=name)
        self.change(time_zone=time_zone, revenue_share="12.5", billing_currency="EUR")
        self.bettors = {}

    def change(self, **settings):
        Operator.objects.filter(pk=self.operator.pk).update(**settings)
        self.operator.refresh_from_db()

    def lose(self, **stakes):
        """Play a round in which a player in each currency loses a stake."""
        self.studio.open()
        for code, stake in stakes.items():
            if code not in self.bettors:
                options = {"funds": 10**7, "currency": code, "operator": self.operator.name}
                self.bettors[code] = Bettor(self.studio, code, **options)
            self.bettors[code].bet(player=stake)
        self.studio.result(BANKER_SIX)

    def statement(self, month=MARCH):
        return monthly_statements.find(self.operator, month, now=self.clock())

    def set_rates(self, month=MARCH, **rates):
        rates = {code: Decimal(rate) for code, rate in rates.items()}
        monthly_statements.set_rates(self.statement(month), rates, act=self.studio.act())

    def issue(self, month=MARCH):
        return monthly_statements.issue(self.statement(month), act=self.studio.act())
