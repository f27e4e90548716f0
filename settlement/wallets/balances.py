"""The balance that a seamless player is shown, which is what the operator's wallet last said."""

import asyncio
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from common.threads import InThread
from settlement import sql
from settlement.models import Player, PlayerToken, ReportedBalance
from settlement.wallets import calls, client
from tables import outbound_pause

#: The wallet is not asked again while its last word, or this process's last question, is this young.
FRESH_FOR = timedelta(seconds=1)

_questions: dict[int, asyncio.Task[int | None]] = {}


class Word(NamedTuple):
    balance: int
    at: datetime


def remember(words: Mapping[int, Word]) -> None:
    """Store each player's balance, unless a later one is stored already."""
    if words:
        sql.run("remember_balances", words=sql.Rows((pk, *words[pk]) for pk in sorted(words)))


def question_for(player: Player, token_id: int, now: datetime) -> calls.Balance | None:
    """Return the call that would ask for the player's balance, or None to show the last known."""
    if not player.operator.is_seamless:
        return None
    if hasattr(player, "reported_balance") and now - player.reported_balance.at < FRESH_FOR:
        return None
    if outbound_pause.is_paused():
        return None
    session = PlayerToken.objects.filter(pk=token_id).values_list("session", flat=True).first()
    return calls.Balance(calls.new_id(), player.external_id, player.currency_id, session or None)


async def ask(player: Player, call: calls.Balance, now: datetime, in_thread: InThread) -> int:
    """Return the player's balance, or the last known one if the wallet does not give it.

    A player's requests share one question.
    """
    if player.pk not in _questions:
        loop = asyncio.get_running_loop()
        fresh_until = loop.time() + FRESH_FOR.total_seconds()
        _questions[player.pk] = task = loop.create_task(_ask(player, call, now, in_thread))
        task.add_done_callback(lambda _: loop.call_at(fresh_until, _questions.pop, player.pk))
    balance = await asyncio.shield(_questions[player.pk])
    return player.balance if balance is None else balance


async def _ask(player: Player, call: calls.Balance, now: datetime, in_thread: InThread) -> int | None:
    wallet = client.for_players(player.operator_id, call.name)
    endpoint = client.Endpoint.of(player.operator, now)
    if not wallet.admit(endpoint, call):
        return None
    balance = (await wallet.send(endpoint, call)).balance
    # It is dated by its question, so that a slow answer cannot replace that of a bet made meanwhile.
    return await in_thread(partial(_latest, player.pk, None if balance is None else Word(balance, now)))


def _latest(player_id: int, word: Word | None) -> int | None:
    if word:
        remember({player_id: word})
    return ReportedBalance.objects.filter(player=player_id).values_list("amount", flat=True).first()
