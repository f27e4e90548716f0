"""Which tables a player may see, and with what limits. REST, the socket and bets all ask `Access.may_see`."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import Self

from django.db.models import Q

from rounds import public_state
from rounds.models import Round
from rounds.public_state import TableView
from settlement import players, sql
from settlement.models import Bet, Currency, Operator
from settlement.table_limits import StakeLimits
from tables.models import Table

PLAYERS_PER_QUERY = 500


@dataclass(frozen=True)
class Access:
    """An operator's tables, and the limits of one of its players. By default it has no table."""

    all_tables: bool = False
    tables: frozenset[str] = frozenset()
    limits: StakeLimits = field(default_factory=StakeLimits)

    def may_see(self, code: str, private: bool) -> bool:
        return code in self.tables or (self.all_tables and not private)

    def differs_at(self, code: str, other: "Access") -> bool:
        """Tell whether the table could look different with the other access, private or not."""
        sight = (self.may_see(code, private) != other.may_see(code, private) for private in (False, True))
        return self.limits != other.limits or any(sight)

    def show(self, table: TableView | None) -> TableView | None:
        """Return the table with the player's limits, or None. Its own must be in the player's currency."""
        return self.limits.apply(table) if table and self.may_see(table.code, table.private) else None

    def lobby(self, now: datetime) -> list[TableView]:
        return list(filter(None, map(self.show, public_state.lobby(now, self.limits.scale))))

    def table_state(self, code: str, now: datetime) -> TableView | None:
        return self.show(public_state.table_state(code, now, self.limits.scale))

    def table(self, code: str) -> Table | None:
        # PostgreSQL does not accept a NUL character in a query.
        table = None if "\0" in code else Table.objects.exclude(shown="").filter(code=code).first()
        return table if table and self.may_see(table.code, table.private) else None

    def every_table(self) -> list[Table]:
        return [table for table in Table.objects.order_by("code") if self.may_see(table.code, table.private)]

    def may_see_round(self, round_: Round) -> bool:
        # A table that has just been bound shows the round that was in progress at that time.
        showing = Q(pk=round_.table_id) | Q(source_table__stream__round=round_)
        return any(
            self.may_see(*table) for table in Table.objects.filter(showing).values_list("code", "private")
        )

    @classmethod
    def of_operator(cls, operator: Operator, currency: Currency | None = None) -> Self:
        """Return what a new player would have. With no currency, limits are in hundredths of a base unit."""
        limits = StakeLimits(currency.scale if currency else public_state.HUNDREDTHS)
        if currency and (default := operator.limit_sets.filter(currency=currency, is_default=True).first()):
            limits = StakeLimits(currency.scale, default.min, default.max, tuple(default.chips))
        return cls(operator.all_tables, frozenset(operator.tables), limits)


@lru_cache(maxsize=4096)
def from_row(
    scale: Fraction, all_tables: bool, tables: str, least: int | None, most: int | None, chips: str | None
) -> Access:
    """Build a player's access from the SQL `access_columns`."""
    limits = StakeLimits(scale, least or 0, most, tuple(json.loads(chips or "[]")))
    return Access(bool(all_tables), frozenset(json.loads(tables)), limits)


def of_player(session: players.Session) -> Access:
    [(_, _, *columns)] = sql.run_prepared("read_access", players=sql.Rows([(session.player_id,)]))
    return from_row(session.scale, *columns)


def of_players(player_ids: Collection[int]) -> dict[int, Access]:
    ids, scales = list(player_ids), players.scales()
    batches = (ids[start : start + PLAYERS_PER_QUERY] for start in range(0, len(ids), PLAYERS_PER_QUERY))
    return {
        player_id: from_row(scales[currency], *columns)
        for batch in batches
        for player_id, currency, *columns in sql.run("read_access", players=sql.Rows(zip(batch)))
    }


def player_may_read_round(session: players.Session, round_: Round) -> bool:
    """Tell whether the round is at one of the player's tables, or is one that they bet on."""
    bets = Bet.objects.filter(round=round_, player=session.player_id)
    return of_player(session).may_see_round(round_) or bets.exists()


def operator_may_read_round(operator: Operator, round_: Round) -> bool:
    """Tell whether the round is at one of the operator's tables, or is one that its players bet on."""
    bets = Bet.objects.filter(round=round_, operator=operator)
    return Access.of_operator(operator).may_see_round(round_) or bets.exists()
