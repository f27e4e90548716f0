"""The database against what the clients were told. Each check yields what is wrong."""

import json
from collections import Counter

from tests.system.chaos import model

EVENTS = """
SELECT t.name, e.seq, e.body, e.arrived_at, e.skew_ms
FROM rounds_event e JOIN tables_sourcetable t ON t.id = e.source_table_id
"""
EVENTS_BEFORE = """
SELECT t.name, e.seq FROM rounds_event e JOIN tables_sourcetable t ON t.id = e.source_table_id
WHERE e.arrived_at < %s
"""
REVISIONS = """
SELECT t.name, v.seq FROM rounds_revision v
JOIN rounds_round r ON r.id = v.round_id JOIN tables_sourcetable t ON t.id = r.source_table_id
WHERE v.origin <> 'snapshot'
"""
WALLETS = "SELECT external_id, balance FROM settlement_wallet JOIN settlement_player ON id = player_id"


def events_took_effect_once(cluster, studio):
    stored = [((table, seq), json.loads(bytes(body))) for table, seq, body, *_ in cluster.query(EVENTS)]
    times, bodies = Counter(link for link, _ in stored), dict(stored)
    revisions = Counter(cluster.query(REVISIONS))
    cards = Counter()
    for link, event in studio.acked.items():
        if times[link] != 1 or bodies[link] != event:
            yield f"Event {link} was acked, and is stored {times[link]} times or with other content."
        if event["type"] in ("round.result", "round.correct", "round.cancel") and revisions[link] != 1:
            yield f"The {event['type']} {link} made {revisions[link]} revisions."
        if event["type"] == "card" and event["data"]["card"] != "??":
            cards[event["roundKey"]] += 1
    dealt = dict(cluster.query("SELECT key, jsonb_array_length(dealt) FROM rounds_round"))
    for key, count in cards.items():
        if dealt.get(key) != count:
            yield f"{count} cards of {key} were acked, and {dealt.get(key)} were dealt."


def acks_outlived_the_primary(cluster, links, slip_keys, promoted_at):
    """What was acked before a promotion was on the standby then. A studio would soon resend its part."""
    for link in set(links) - set(cluster.query(EVENTS_BEFORE, [promoted_at])):
        yield f"Event {link} was acked, and lost in a failover."
    for key in set(slip_keys) - {key for (key,) in cluster.query("SELECT key FROM settlement_slip")}:
        yield f"Slip {key} was accepted, and lost in a failover."


def modelled_rounds(cluster, studio):
    clocks = {(table, seq): clock for table, seq, _, *clock in cluster.query(EVENTS)}
    return model.rounds(studio.acked, clocks)


def bets_were_paid_once(cluster, studio, players, rounds):
    stored = dict(cluster.query("SELECT id, returned FROM settlement_bet"))
    charged = {key for (key,) in cluster.query("SELECT key FROM settlement_slip")}
    balances = dict(cluster.query(WALLETS)) | cluster.wallet.balances()
    for player in players:
        balance = player.paid_in
        for slip in player.slips:
            if slip.refusal and slip.key in charged:
                yield f"A slip on {slip.round_key} was refused with {slip.refusal}, and charged."
            if slip.refusal not in (None, "BETTING_CLOSED"):
                yield f"A slip on {slip.round_key} was refused with {slip.refusal}."
            if slip.bets and slip.first_sent_at > studio.stopped_at.get(slip.round_key, float("inf")):
                yield f"A slip on {slip.round_key} was taken after a stopping event's ack."
            for bet in slip.bets or []:
                due = rounds[slip.round_key].returned(bet)
                if (returned := stored.pop(bet["id"], "nothing: it is missing")) != due:
                    yield f"Bet {bet['id']} on {slip.round_key} should return {due}, and returned {returned}."
                balance += (due or 0) - bet["held"]
        if balances[player.name] != balance:
            yield f"{player.name} should have {balance}, and has {balances[player.name]}."
    if stored:
        yield f"{len(stored)} bets exist that no player was told of."


def blackjack_rounds_came_back(cluster, camera):
    stored = Counter(uuid for (uuid,) in cluster.query("SELECT uuid::text FROM rounds_blackjackround"))
    for uuid in camera.sent:
        outcomes = camera.outcomes.get(uuid, [])
        if stored[uuid] != 1 or {outcome["rev"] for outcome in outcomes} != {1}:
            yield f"Blackjack round {uuid} is stored {stored[uuid]} times, with {len(outcomes)} outcomes."


def the_audit_is_clean(cluster):
    audit = cluster.run("audit")
    if audit.returncode:
        yield f"The audit failed: {audit.stdout}{audit.stderr}"
