"""What the operator's wallet saw, against what its players were told. Each check yields what is wrong."""

from collections import Counter, defaultdict

OUTBOX = """
SELECT key, name, player_id, round_id FROM settlement_walletcall WHERE name <> 'debit' ORDER BY id
"""


def standing_debits(wallet):
    rolled_back = {rollback["debit"] for rollback in wallet.applied("rollback")}
    return [debit for debit in wallet.applied("debit") if debit["id"] not in rolled_back]


def debits_match_slips(wallet, studio, players):
    def summary(player, round_key, bets):
        return player, round_key, tuple((bet["spot"], bet["stake"], bet["held"]) for bet in bets)

    standing = standing_debits(wallet)
    debits = Counter(summary(debit["external_id"], debit["round_key"], debit["bets"]) for debit in standing)
    slips = Counter(
        summary(player.name, slip.round_key, slip.bets)
        for player in players
        for slip in player.slips
        if slip.bets
    )
    for debit in (debits - slips).elements():
        yield f"A debit stands without a bet: {debit}."
    for slip in (slips - debits).elements():
        yield f"A bet stands without a debit: {slip}."
    for debit_id in wallet.late_yeses(studio.stopped_at) & {debit["id"] for debit in standing}:
        yield f"Debit {debit_id} stands, though its yes came after a stopping event's ack."


def credits_close_debits(wallet, rounds):
    """A round that has ended gives each of its players one credit, even if they lost."""
    due, closed = defaultdict(list), defaultdict(list)
    for debit in standing_debits(wallet):
        if rounds[debit["round_key"]].ending:
            due[debit["external_id"], debit["round_key"]].append(debit["id"])
    for credit in wallet.applied("credit"):
        closed[credit["external_id"], credit["round_key"]].append(sorted(credit["debits"]))
    for played in sorted(due.keys() | closed.keys()):
        if closed[played] != [sorted(due[played])]:
            yield f"{played} has the debits {due[played]}, and its credits close {closed[played]}."


def each_id_has_one_body(wallet):
    calls = defaultdict(set)
    for each in wallet.journal("came"):
        calls[each["id"]].add((each["name"], each["body"]))
    for call_id, versions in calls.items():
        if len(versions) > 1:
            yield f"Call {call_id} came as {sorted(versions)}."


def calls_came_in_order(cluster, wallet):
    """Each call in the outbox was done, and none came before the player's last one for that round was."""
    came, done = {}, {}
    for place, each in enumerate(wallet.journal()):
        if each["step"] == "came":
            came.setdefault(each["id"], place)
        elif each["step"] == "answered" and each["status"] == 200:
            done.setdefault(each["id"], place)
    last_done = {}
    for call_id, name, player_id, round_id in cluster.query(OUTBOX):
        if call_id not in done:
            yield f"The wallet never answered {name} {call_id} with a 200."
            continue
        if came[call_id] < last_done.get((player_id, round_id), -1):
            yield f"The {name} {call_id} came before an earlier call for its player and round was answered."
        last_done[player_id, round_id] = done[call_id]
