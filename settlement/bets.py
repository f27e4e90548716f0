"""Accepts slips: all of a slip's bets or none, and only once. Those that wait together share a commit."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import transaction
from msgspec import Struct

from common import counters, prepared
from common.errors import Refusal
from common.phrases import columns
from common.times import Clock, iso_time
from rounds import table_settings
from rounds.games import GAMES
from settlement import phrases, play_sessions, player_protection, players, slip_rows, sql, table_access
from settlement.exposure import Exposures
from settlement.models import Bet, Operator, RefusedBet, Slip
from settlement.players import Session
from settlement.public_bets import BetView, bet_view
from settlement.slip_rows import Locked
from settlement.table_limits import check_spots
from settlement.wallets import calls, debits
from settlement.wallets.debit_batch import DebitBatch, OpenRound
from tables.models.sources import SILENT_AFTER

#: With `rounds.table_settings.MAX_ODDS`, this keeps a payout's arithmetic inside 64 bits.
MAX_STAKE = 10**12
MAX_WAGERS = 50
MAX_ROUND_ID = 2**53


class Wager(NamedTuple):
    spot: str
    stake: int


class Receipt(Struct):
    bets: list[BetView]
    balance: int


class SlipRequest(NamedTuple):
    """A slip as it was asked for. The caller has already checked it against the `MAX_` constants above."""

    session: Session
    round_id: int
    wagers: Sequence[Wager]
    key: str
    clock: Clock
    #: Its debit, once the operator's wallet has taken it.
    paid: debits.Paid | None = None

    def record(self, refusal: Refusal) -> None:
        session, round_id, wagers, key, clock, _ = self
        record_refusal(session, refusal, round_id=round_id, wagers=wagers, key=key, now=clock())


#: A slip's receipt or, if the operator holds the money, the debit to wait for.
Step = Receipt | debits.Begun | debits.UnderWay
Outcome = Step | Refusal | Locked


def place(session: Session, *, round_id: int, wagers: Sequence[Wager], key: str, clock: Clock) -> Receipt:
    """Place a slip whose money Cutcard holds, and return the receipt."""
    if Operator.objects.get(pk=session.operator_id).is_seamless:
        raise Refusal("WALLET_IS_SEAMLESS", "This player's bets wait for a wallet. Use the API.")
    receipt = submit(SlipRequest(session, round_id, wagers, key, clock))
    assert isinstance(receipt, Receipt)
    return receipt


def submit(slip: SlipRequest) -> Step:
    """Place one slip, waiting for its locks. `wallets.betting.finish` takes a debit from there."""
    [outcome] = submit_all([slip], wait=True)
    return step_or_raise(outcome)


def step_or_raise(outcome: Outcome) -> Step:
    if isinstance(outcome, Refusal | Locked):
        raise outcome
    return outcome


def submit_all(slips: Sequence[SlipRequest], *, wait: bool = False) -> list[Outcome]:
    """Place the slips of different players in one transaction, and return each one's outcome.

    A refusal moves no money, and is recorded for staff. Without `wait`, a slip whose lock another transaction
    holds is left as `Locked`, so that it cannot hold up the rest.
    """
    assert len({slip.session.player_id for slip in slips}) == len(slips), "a wallet is read only once"
    asked = [slip_rows.Asked(slip.session.player_id, slip.round_id, slip.key) for slip in slips]
    with transaction.atomic():
        held = slip_rows.lock(asked, wait=wait)
        # The clock is read this late, so that neither a slow request nor a queue gains any betting time.
        now = slips[0].clock()
        bettors = slip_rows.read([each for each in asked if each.player in held], now)
        ours = [
            (slip, held[player], bettors[player])
            for slip in slips
            if (player := slip.session.player_id) in held
        ]
        seamless = [(slip.session, slip.key) for slip, _, bettor in ours if bettor.seamless or slip.paid]
        batch = _Batch(now, Exposures(wait=wait), DebitBatch(seamless, now))
        for each in ours:
            batch.add(*each)
        batch.write()
    counters.count("bets", len(batch.bets))
    for refused in batch.refused:
        counters.count(f"refused:{refused.code}")
    return [batch.outcomes.get(each.player) or Locked() for each in asked]


def is_open(round_id: int, now: datetime) -> bool:
    return bool(sql.run_prepared("open_round", round=round_id, now=now, silent_since=now - SILENT_AFTER))


def betting_closed() -> Refusal:
    return Refusal("BETTING_CLOSED", phrases.BETTING_CLOSED())


def record_refusal(
    session: Session,
    refusal: Refusal,
    *,
    round_id: int | None,
    wagers: Sequence[Wager],
    key: str,
    now: datetime,
) -> None:
    counters.count(f"refused:{refusal.code}")
    prepared.insert(_refused(session, refusal, round_id, wagers, key, now))


def _refused(
    session: Session, refusal: Refusal, round_id: int | None, wagers: Sequence[Wager], key: str, now: datetime
) -> RefusedBet:
    return RefusedBet(
        player_id=session.player_id,
        round_id=round_id,
        key=key,
        wagers=[wager._asdict() for wager in wagers],
        code=refusal.code,
        **columns("detail", refusal.text),
        at=now,
    )


class _Batch:
    """Checks slips whose locks are held, and collects their rows.

    No money moves for a slip until it has passed every check, so a refusal has nothing to roll back.
    """

    def __init__(self, now: datetime, exposures: Exposures, debit_batch: DebitBatch) -> None:
        self.now = now
        self.exposures = exposures
        self.debits = debit_batch
        #: By player.
        self.outcomes: dict[int, Outcome] = {}
        self.slips: list[slip_rows.NewSlip] = []
        self.bets: list[slip_rows.NewBet] = []
        self.refused: list[RefusedBet] = []

    def add(self, slip: SlipRequest, held: slip_rows.Held, bettor: slip_rows.Bettor) -> None:
        session, round_id, wagers, key, _, paid = slip
        try:
            self.outcomes[session.player_id] = self._check(slip, held, bettor)
        except Locked as locked:
            self.outcomes[session.player_id] = locked
        except Refusal as refusal:
            self.outcomes[session.player_id] = refusal
            if not paid:  # or it is recorded along with its rollback
                self.refused.append(_refused(session, refusal, round_id, wagers, key, self.now))

    def write(self) -> None:
        """Write what was added, and give the outcomes their ids."""
        prepared.insert_all(self.refused)
        self.exposures.save()
        for player, pk in self.debits.write().items():
            begun = self.outcomes[player]
            assert isinstance(begun, debits.Begun)
            self.outcomes[player] = begun._replace(pk=pk)
        placed_at = iso_time(self.now)
        for pk, bet in zip(slip_rows.write(self.slips, self.bets, self.now), self.bets, strict=True):
            receipt = self.outcomes[bet.player]
            assert isinstance(receipt, Receipt)
            receipt.bets.append(
                BetView(pk, bet.round, bet.spot, bet.stake, bet.held, "open", None, None, placed_at)
            )

    def _check(self, slip: SlipRequest, held: slip_rows.Held, bettor: slip_rows.Bettor) -> Step:
        """Check a slip, and then accept it or begin its debit."""
        session, round_id, wagers, key, _, paid = slip
        fingerprint = hashlib.blake2b(msgspec.json.encode([round_id, wagers]), digest_size=16).hexdigest()
        if bettor.slip_id:
            return _first_receipt(bettor.slip_id, fingerprint)
        payer = self.debits.payer(session) if bettor.seamless and not paid else None
        if payer and payer.under_way:
            _require_same(payer.under_way.fingerprint, fingerprint)
            return payer.under_way
        access = table_access.from_row(session.scale, *bettor.access)
        if bettor.suspended:
            raise players.suspension()
        if not held.round_exists or (bettor.table and not access.may_see(bettor.table, bettor.private)):
            raise Refusal("INVALID_REQUEST", phrases.NO_SUCH_ROUND(id=round_id), 404)
        if bettor.excluded:
            raise Refusal("PLAYER_EXCLUDED", phrases.EXCLUDED(), 403)
        if not (held.round_is_free and bettor.terms):
            raise betting_closed()
        if not paid:
            minutes = play_sessions.interval(bettor.operator_minutes, bettor.own_minutes)
            play_sessions.require_checked(session.player_id, bettor.checked_at, minutes, self.now)
        terms = table_settings.for_betting(bettor.terms)

        stakes: Counter[str] = Counter()
        for wager in wagers:
            stakes[wager.spot] += wager.stake
        check_spots(terms, bettor.number, stakes, bettor.staked, access.limits)
        holds = [wager.stake * GAMES[terms.game].hold_multiple(wager.spot, terms.rules) for wager in wagers]
        if bettor.has_limits:
            player_protection.check(session.player_id, stake=stakes.total(), held=sum(holds), now=self.now)
        if sum(holds) > held.balance and not (bettor.seamless or paid):
            detail = phrases.INSUFFICIENT_FUNDS(held=sum(holds), balance=held.balance)
            raise Refusal("INSUFFICIENT_FUNDS", detail, 422)
        # A sandbox's bets cost the house nothing, and must not crowd out real ones.
        costs = {} if bettor.sandbox else self.exposures.check(terms, round_id, stakes, session.scale)

        if payer:
            round_ = OpenRound(round_id, bettor.round_key, bettor.table, terms.game, bettor.cutoff)
            to_take = [calls.Stake(*wager, hold) for wager, hold in zip(wagers, holds, strict=True)]
            return self.debits.begin(session, round_, to_take, key=key, fingerprint=fingerprint)
        receipt = self._accept(slip, holds, fingerprint=fingerprint, balance=held.balance)
        self.exposures.add(round_id, costs)
        return receipt

    def _accept(self, slip: SlipRequest, holds: list[int], *, fingerprint: str, balance: int) -> Receipt:
        session, round_id, wagers, key, _, paid = slip
        player, total = session.player_id, sum(holds)
        if paid:
            balance += total
            self.debits.take(paid, session, amount=total, round_id=round_id, wallet_after=balance)
        shown = paid.balance if paid else balance - total
        self.slips.append(slip_rows.NewSlip(player, round_id, key, fingerprint, total, balance, shown))
        who = (player, round_id, key, session.operator_id, session.currency)
        for wager, hold in zip(wagers, holds, strict=True):
            self.bets.append(slip_rows.NewBet(len(self.bets), *who, *wager, hold))
        return Receipt([], shown)


def _first_receipt(slip_id: int, fingerprint: str) -> Receipt:
    """Return the same receipt that the slip got when it was first accepted."""
    slip = Slip.objects.get(pk=slip_id)
    _require_same(slip.fingerprint, fingerprint)
    bets = Bet.objects.filter(round_id=slip.round_id, player_id=slip.player_id, slip=slip).order_by("pk")
    views = [
        msgspec.structs.replace(bet_view(b), status="open", returned=None, refund_reason=None) for b in bets
    ]
    return Receipt(views, slip.balance_after)


def _require_same(first: str, fingerprint: str) -> None:
    if first != fingerprint:
        raise Refusal("IDEMPOTENCY_CONFLICT", phrases.KEY_REUSED())
