"""`cutcard`, less the safeguards that its first argument names. It shows that the checks can fail."""

import sys


def gate():
    """Betting goes on until a worker meets the stopping event."""
    from rounds.feed import betting_gate

    betting_gate.shut = lambda inbox: None


def idempotency():
    """A slip that is sent again is taken again."""
    from uuid import uuid4

    from cutcard.api import parsing

    parsing.idempotency_key = lambda request: uuid4().hex


def manual_ack():
    """A camera's message is acked whether or not it was stored, all through an outage of the database."""
    from contextlib import suppress

    from django.db import Error

    from rounds.blackjack import inbox
    from rounds.blackjack.mqtt import Connection

    for owner, name in [(inbox, "receive"), (Connection, "publish"), (Connection, "note_acked")]:
        setattr(owner, name, suppressing(getattr(owner, name), suppress(Error)))


def rollback():
    """A debit that made no bet is booked as one that the wallet never got. The audit cannot see this."""
    from settlement.wallets import debits

    end, state = debits._end, debits.State
    debits._end = lambda calls, how, *rest: end(
        calls, state.NOT_SENT if how == state.ROLLED_BACK else how, *rest
    )


def cancelled_commit():
    """A commit whose wait for the standby was cancelled counts as done."""
    from cutcard.ops.postgres import base

    base.watch_commits = lambda connection: None


def suppressing(function, context):
    def call(*arguments, **options):
        with context:
            function(*arguments, **options)

    return call


SAFEGUARDS = {each.__name__: each for each in (gate, idempotency, manual_ack, rollback, cancelled_commit)}

if __name__ == "__main__":
    from cutcard import cli

    names, prepare = sys.argv.pop(1).split(","), cli.prepare
    cli.prepare = lambda command: (prepare(command), [SAFEGUARDS[name]() for name in names])
    cli.main()
