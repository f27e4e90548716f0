from typing import get_args

from django.urls import reverse

from cutcard.backoffice.floor.table_settings_form import PAY_LINES
from cutcard.backoffice.kit import blackjack_labels
from cutcard.backoffice.kit.templatetags.faults import TITLES
from rounds import labels
from rounds.blackjack import findings, message, payout_check
from rounds.feed import schema
from rounds.games import GAMES, blackjack
from tables.conditions import Kind
from tests.support.back_office import text_of

CHINESE = {"Accept-Language": "zh-CN"}


def test_every_code_that_the_floor_shows_has_a_label():
    may_be_incidents = set(get_args(findings.Code)) - findings.WRONG_AMOUNTS
    assert {kind.name for kind in Kind} | {f"BLACKJACK_{c.upper()}" for c in may_be_incidents} <= set(TITLES)
    assert {*get_args(blackjack.Result), *get_args(payout_check.Verdict)} <= set(blackjack_labels.VERDICTS)
    assert set(get_args(message.Phase)) == set(blackjack_labels.PHASES)
    assert set(get_args(schema.TableStatus)) == set(labels.TABLE_STATUSES)
    lines = {line for game in GAMES.values() for spot in game.spots.values() for line in spot.pays}
    assert {line for line in lines if not line.startswith("by_")} == set(PAY_LINES)


def test_a_table_admin_follows_up_a_studios_faults_in_chinese(studio, staff_client):
    client = staff_client("Table admin")
    studio.open()
    studio.send("round.cancel", {"reason": "dealer_error", "note": "Sam: two cards"})
    studio.send("round.open", {"betSeconds": 9000})

    def read(name, *args, **query):
        return text_of(client.get(reverse(f"admin:{name}", args=args), query, headers=CHINESE))

    assert "原因：荷官失误：Sam: two cards" in read("rounds_round_change", studio.round.pk)  # noqa: RUF001
    found = read("tables_incident_changelist", q="事件无效")
    assert "data.betSeconds" in found
    assert "将所选标为已解决" in found
    assert "data.betSeconds" not in read("tables_incident_changelist", q="事件无效", resolved="")
    assert "data.betSeconds" not in read("tables_incident_changelist", q="结果缺失")
