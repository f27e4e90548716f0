"""The main job on real processes: embedded, and on PostgreSQL, Redis and Celery."""

from tests.support.studio import BANKER_SIX, cards_of


def test_a_round_goes_from_the_studios_feed_to_the_players_balance(casino):
    socket = casino.connect(casino.token)
    assert socket.ask(op="subscribe", table="B1")["data"]["round"] is None

    round_id = casino.open()
    opened = socket.until(lambda message: message["type"] == "round.open")["data"]["round"]
    assert (opened["id"], opened["status"]) == (round_id, "betting")
    slip = {"round": round_id, "bets": [{"spot": "banker", "stake": 1000}, {"spot": "tie", "stake": 100}]}
    assert casino.call(casino.token, "POST", "bets", slip)["balance"] == 98_900

    casino.play("round.close", {})
    for pos, card in cards_of(BANKER_SIX).items():
        casino.play("card", {"pos": pos, "card": card})
    casino.result(BANKER_SIX)

    *told, result, settled = [socket.next() for _ in range(8)]
    assert [message["type"] for message in told] == ["round.close", *["card"] * 5]
    assert (result["type"], result["data"]["round"]["result"]["winner"]) == ("round.result", "B")
    assert settled == {
        "type": "bets.settled",
        "data": {"round": round_id, "bets": casino.read("bets")["results"][::-1], "balance": 100_850},
    }

    casino.call(casino.key, "POST", "operator/players/alice/transfers", {"amount": -100_850})
    assert socket.next() == {"type": "balance", "data": {"balance": 0}}
    movements = casino.call(casino.key, "GET", "operator/transactions")["results"]
    assert [row["amount"] for row in movements] == [100_000, -1000, -100, 1950, -100_850]
    assert casino.installation.cutcard("audit") == "The audit is clean."
