from datetime import timedelta

from rounds import source_track_record
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, result_of

MEI, KAI = {"id": "1", "name": "Mei"}, {"id": "2", "name": "Kai"}


def summary(line):
    return line.name, line.rounds, [rate.rounds for rate in line.rates]


def test_each_kind_of_fault_counts_once_a_round_by_table_and_by_dealer(studio, make_studio, clock):
    other = make_studio(table="B002", beside=studio)
    studio.open(dealer=MEI)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.correct(TIE)
    studio.open(dealer=KAI)
    studio.result(result_of(BANKER_SIX, winner="P"))
    studio.open()
    studio.result(BANKER_SIX)
    studio.result(TIE)
    other.open(dealer=MEI)
    other.cancel()
    other.open()
    other.result(TIE)

    record = source_track_record.for_source(studio.source, since=clock() - timedelta(days=1))
    assert summary(record.total) == ("All tables", 5, [1, 1, 1, 1])
    assert record.total.rates[0].percent == 20
    assert list(map(summary, record.tables)) == [("B001", 3, [1, 1, 0, 1]), ("B002", 2, [0, 0, 1, 0])]
    assert list(map(summary, record.dealers)) == [("Kai (2)", 2, [1, 0, 0, 1]), ("Mei (1)", 3, [0, 1, 1, 0])]


def test_older_rounds_and_other_sources_are_left_out(studio, make_studio, clock):
    studio.open()
    studio.cancel()
    since, other = clock(), make_studio(table="B002")
    other.open()
    other.cancel()
    assert summary(source_track_record.for_source(studio.source, since=since).total) == (
        "All tables",
        0,
        [0, 0, 0, 0],
    )
