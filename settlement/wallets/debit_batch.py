"""The debits of a batch of slips, whose wallets are locked. They are read together and written together."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from django.db.models import Exists, QuerySet
from msgspec import Struct

from common.errors import Refusal
from common.prepared import compiled
from settlement import phrases, sql
from settlement.models import Operator
from settlement.players import Session
from settlement.wallets import calls, client
from settlement.wallets.debits import GRACE, Begun, Paid, UnderWay, unavailable
from tables import outbound_pause


class Payer(NamedTuple):
    """The operator's names for a slip's player and session, and the open debit with the slip's key."""

    external_id: str
    session: str
    under_way: UnderWay | None


class OpenRound(NamedTuple):
    id: int
    key: str
    table: str
    game: str
    cutoff: datetime


class _Asked(Struct):
    token: int
    key: str


class _New(Struct):
    player: int
    id: str
    round: int
    amount: int
    bets: str
    key: str
    fingerprint: str


class _Taken(Struct):
    call: int
    player: int
    currency: str
    round: int
    amount: int
    wallet_after: int
    reported: int


class DebitBatch:
    def __init__(self, slips: Sequence[tuple[Session, str]], now: datetime) -> None:
        """Read the payers of these slips, each of which is given as its session and its key."""
        self.now = now
        asked = sql.Records(_Asked(session.token_id, key) for session, key in slips)
        rows = sql.run_prepared("read_payers", asked=asked) if asked else []
        self.payers = {
            token: Payer(external_id, session, UnderWay(debit, fingerprint) if debit else None)
            for token, external_id, session, debit, fingerprint in rows
        }
        #: By operator. There is none while outbound calls are paused.
        self.endpoints: dict[int, client.Endpoint | None] = {}
        self.new: defaultdict[int, list[_New]] = defaultdict(list)
        self.taken: list[_Taken] = []

    def payer(self, session: Session) -> Payer:
        if session.token_id not in self.payers:
            raise Refusal("UNAUTHENTICATED", phrases.TOKEN_ENDED(), 401)
        return self.payers[session.token_id]

    def begin(
        self, session: Session, round_: OpenRound, stakes: list[calls.Stake], *, key: str, fingerprint: str
    ) -> Begun:
        """Add a debit for a slip that has passed its checks, or refuse it if the wallet cannot be called.

        Its `pk` is 0 until `write` gives the real one.
        """
        payer, endpoint = self.payer(session), self._endpoint(session.operator_id)
        call = calls.Debit(
            id=calls.new_id(),
            external_id=payer.external_id,
            currency=session.currency,
            amount=sum(stake.held for stake in stakes),
            session=payer.session or None,
            round=round_.id,
            round_key=round_.key,
            table=round_.table,
            game=round_.game,
            bets=stakes,
        )
        if not (endpoint and client.for_players(session.operator_id, call.name).admit(endpoint, call)):
            raise unavailable()
        bets = msgspec.json.encode(stakes).decode()
        new = _New(session.player_id, call.id, round_.id, call.amount, bets, key, fingerprint)
        self.new[session.operator_id].append(new)
        return Begun(0, call, endpoint, round_.cutoff)

    def take(self, paid: Paid, session: Session, *, amount: int, round_id: int, wallet_after: int) -> None:
        """End a debit as done, and post its money to the wallet, which the slip then empties again."""
        still_open = self.payer(session).under_way
        if not still_open or still_open.pk != paid.pk:
            raise unavailable()
        who = (session.player_id, session.currency)
        self.taken.append(_Taken(paid.pk, *who, round_id, amount, wallet_after, paid.balance))

    def write(self) -> dict[int, int]:
        """Write what was added, and return the `pk` of each new debit, by player."""
        if self.taken:
            sql.run_combined("take_debits", taken=sql.Records(self.taken), now=self.now)
        pks: dict[int, int] = {}
        for operator, new in self.new.items():
            endpoint = self.endpoints[operator]
            assert endpoint
            due_at = self.now + timedelta(seconds=endpoint.timeout_s) + GRACE
            values = {"operator": operator, "now": self.now, "due_at": due_at}
            pks.update(sql.run_prepared("insert_debits", debits=sql.Records(new), **values))
        return pks

    def _endpoint(self, operator_id: int) -> client.Endpoint | None:
        if operator_id not in self.endpoints:
            found = (client.Endpoint.of(operator, self.now) for operator in _unless_paused(operator_id))
            self.endpoints[operator_id] = next(found, None)
        return self.endpoints[operator_id]


@compiled
def _unless_paused(operator_id: int) -> QuerySet[Operator, Any]:
    return Operator.objects.filter(Exists(outbound_pause.allowed()), pk=operator_id).only(
        *client.Endpoint.FIELDS
    )
