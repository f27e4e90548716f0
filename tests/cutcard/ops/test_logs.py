import json
import logging

from cutcard.ops.logs import JsonFormatter, PlainFormatter

RECORD = logging.makeLogRecord(
    {"msg": "Settled %d bets", "args": (3,), "table": "B1", "round": 7, "request": "Bearer secret"}
)


def test_a_json_line_carries_table_and_round_but_not_the_request():
    line = json.loads(JsonFormatter().format(RECORD))
    assert (line["message"], line["table"], line["round"]) == ("Settled 3 bets", "B1", 7)
    assert "request" not in line


def test_a_plain_line_carries_the_same():
    assert PlainFormatter().format(RECORD).endswith("Settled 3 bets table='B1' round=7")
