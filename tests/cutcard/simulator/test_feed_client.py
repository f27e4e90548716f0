import json
import socket
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle
from math import inf
from threading import Event

import httpx
import pytest
from django.core.management import CommandError, call_command

from cutcard.management.commands import simulate
from cutcard.simulator import feed_client
from cutcard.simulator.faults import Fault
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.script import Script
from cutcard.simulator.stream import FeedError
from rounds.games import GAMES
from tests.support.servers import wait_for


class Feed:
    """The feed's rules of sequence, and nothing else."""

    def __init__(self):
        self.stored = defaultdict(dict)
        self.heartbeats = 0
        self.answers = Counter()

    def __call__(self, request):
        if request.headers["Authorization"] != "Bearer good":
            return httpx.Response(401)
        if request.url.path == "/ingest/v1/streams":
            streams = [{"table": table, "lastSeq": max(events)} for table, events in self.stored.items()]
            return httpx.Response(200, json={"streams": streams})
        if request.url.path == "/ingest/v1/heartbeat":
            self.heartbeats += 1
            return httpx.Response(200, json={"skewMs": 0})
        events = json.loads(request.content)
        assert len(events) <= 500
        return httpx.Response(200, json={"acks": [self.ack(event) for event in events]})

    def ack(self, event):
        stream, seq = self.stored[event["table"]], event["seq"]
        last = next(reversed(stream), 0)
        if seq <= last:
            answer = "duplicate" if stream.get(seq) == event else "SEQUENCE_CONFLICT"
        elif stream and event["prev"] != last and event["type"] != "table.snapshot":
            answer = "SEQUENCE_GAP"
        else:
            answer, stream[seq], last = "accepted", event, seq
        self.answers[answer] += 1
        verdict = (
            {"status": "rejected", "error": {"code": answer}} if answer.isupper() else {"status": answer}
        )
        return {"table": event["table"], "seq": seq, "lastSeq": last, **verdict}

    def events(self, type=None):
        return [
            each
            for stream in self.stored.values()
            for each in stream.values()
            if type in (None, each["type"])
        ]


@pytest.fixture
def feed():
    return Feed()


def script(game="baccarat", **options):
    return Script(GAMES[game], game, **{"seed": 1, "rounds": 3, "pace": 0} | options)


def run(server, *scripts, stop=None, **options):
    FeedClient(
        "http://feed.test/", "good", transport=httpx.MockTransport(server), retry_seconds=0, **options
    ).run(scripts, stop)


def types(script):
    return [step.type for step in script.steps()]


def test_every_event_arrives_once_and_in_order_through_outages(feed):
    troubles = cycle([None, None, "busy", None, "refused", "answer lost", None])

    def flaky(request):
        trouble = next(troubles)
        if trouble == "busy":
            return httpx.Response(503)
        if trouble == "refused":
            raise httpx.ConnectError("refused")
        response = feed(request)
        if trouble == "answer lost":
            raise httpx.ReadError("reset")
        return response

    said = []
    scripts = [script(game, rounds=90) for game in GAMES]
    run(flaky, *scripts, on_trouble=said.append)
    for each in scripts:
        assert [event["type"] for event in feed.stored[each.table].values()] == types(each)
    assert feed.answers["duplicate"]
    assert feed.heartbeats
    assert said[-1] == "The server is back."


def test_a_restart_carries_on_the_chain_with_new_shoes_and_round_keys(feed):
    run(feed, script())
    run(feed, script())
    assert set(feed.answers) == {"accepted"}
    assert len({event["shoe"] for event in feed.events("shoe.start")}) == 2
    assert len({event["roundKey"] for event in feed.events("round.open")}) == 6


@pytest.mark.parametrize(
    ("fault", "answer"), [(Fault.DUPLICATE, "duplicate"), (Fault.GAP_RESEND, "SEQUENCE_GAP")]
)
def test_duplicates_and_resent_gaps_lose_nothing(feed, fault, answer):
    run(feed, script(forced={2: fault, 3: fault}))
    assert feed.answers[answer]
    assert [event["type"] for event in feed.events()] == types(script())


def test_lost_events_are_bridged_by_a_snapshot_that_has_their_result(feed):
    run(feed, script(forced={2: Fault.GAP_SNAPSHOT}))
    (snapshot,) = feed.events("table.snapshot")
    data = snapshot["data"]
    assert (data["phase"], data["round"], data["gap"]) == ("result", 2, True)
    assert [entry["round"] for entry in data["history"]] == [1, 2]
    assert [event["round"] for event in feed.events("round.result")] == [1, 3]


@pytest.mark.parametrize(("forgotten", "snapshots"), [(30, 0), (800, 0), (1200, 1)])
def test_a_server_back_from_a_backup_gets_what_it_missed_or_a_snapshot(feed, forgotten, snapshots):
    restores = [forgotten]

    def restored(request):
        stream = feed.stored.get("baccarat", {})
        if len(stream) > 1250 and restores:
            for _ in range(restores.pop()):
                stream.popitem()
        return feed(request)

    run(restored, script(rounds=200))
    assert feed.answers["SEQUENCE_GAP"]
    assert len(feed.events("table.snapshot")) == snapshots
    assert len(feed.events()) == len(types(script(rounds=200))) + snapshots * (1 - forgotten)


def test_a_faulty_run_ends_with_every_round_opened_and_no_conflict(feed):
    run(feed, *(script(game, rounds=300, faults=True) for game in GAMES))
    assert set(feed.answers) == {"accepted", "duplicate", "SEQUENCE_GAP"}
    assert len({event["roundKey"] for event in feed.events("round.open")}) == 900
    assert feed.events("table.snapshot")


def stop_once_open(feed, *, failures, **options):
    """After the stop, the feed answers its first `failures` requests with a 503."""
    stop, failed = Event(), count(1)

    def server(request):
        return httpx.Response(503) if stop.is_set() and next(failed) <= failures else feed(request)

    def hear(event, ack):
        if event["type"] == "round.open":
            stop.set()

    run(server, script(rounds=None, pace=0.001, bet_seconds=600), stop=stop, on_ack=hear, **options)


@pytest.mark.parametrize("failures", [0, 3])
def test_stopping_cancels_the_round_in_play(feed, failures):
    stop_once_open(feed, failures=failures, shutdown_seconds=inf)
    opened, cancelled = feed.events()[-2:]
    assert (cancelled["roundKey"], cancelled["data"]) == (opened["roundKey"], {"reason": "table_closed"})


def test_stopping_gives_up_on_a_server_that_stays_away_and_says_so(feed):
    said = []
    stop_once_open(feed, failures=inf, shutdown_seconds=0.01, on_trouble=said.append)
    assert feed.events()[-1]["type"] == "round.open"
    assert said == ["Left without an answer: a round may still be in play."]


def test_a_second_sender_on_the_table_ends_the_run(feed):
    def shared(request):
        response = feed(request)
        feed.stored["baccarat"].setdefault(1, {})
        return response

    with pytest.raises(FeedError, match="Something else is sending events for table baccarat"):
        run(shared, script())


def command(monkeypatch, server, *args):
    monkeypatch.setattr(simulate, "FeedClient", partial(FeedClient, transport=httpx.MockTransport(server)))
    call_command("simulate", "--url=http://feed.test", "--token=good", "--pace=0", "--rounds=2", *args)


@pytest.mark.parametrize(
    ("args", "tables"),
    [
        ([], ["SIM-B001", "SIM-D001", "SIM-N001"]),
        (["--tables=4", "--prefix="], ["B001", "D001", "N001", "B002"]),
        (["--game=niuniu", "--tables=2"], ["SIM-N001", "SIM-N002"]),
    ],
)
def test_the_command_deals_the_tables_asked_for(monkeypatch, capsys, feed, args, tables):
    command(monkeypatch, feed, *args)
    printed = capsys.readouterr()
    assert list(feed.stored) == tables
    assert printed.out == ""
    assert f"Done: {2 * len(tables)} rounds" in printed.err


def test_the_command_lists_the_streams_that_it_is_given(monkeypatch, feed):
    urls = {"whep": "https://video.example/B1/whep", "hls": "https://video.example/B1/index.m3u8"}
    command(monkeypatch, feed, "--tables=1", *(f"--video={url}" for url in urls.values()))
    listed = feed.stored["SIM-B001"][1]["data"]["video"]
    assert listed == [{"protocol": protocol, "auth": "token", "url": url} for protocol, url in urls.items()]


def refuse(request):
    raise httpx.ConnectError("Connection refused")


@pytest.mark.parametrize(
    ("server", "args", "reason"),
    [
        (Feed(), ["--token=bad"], "refused the token"),
        (Feed(), ["--token=gö\nod"], "not a source token"),
        (Feed(), ["--url=http://feed.test:port"], "is not a URL"),
        (Feed(), ["--tables=0"], "must be from 1 to 1000"),
        (Feed(), ["--pace=nan"], "must be from 0 to 100"),
        (Feed(), ["--prefix=a b"], "letters, digits"),
        (refuse, [], "Cannot reach http://feed.test: Connection refused"),
        (lambda request: httpx.Response(404, text="<html>"), [], "answered 404 Not Found"),
        (lambda request: httpx.Response(200, text="<html>"), [], "does not answer as Cutcard's feed does"),
    ],
)
def test_the_command_fails_in_one_line(monkeypatch, server, args, reason):
    with pytest.raises(CommandError, match=reason) as error:
        command(monkeypatch, server, *args)
    assert "\n" not in str(error.value)


def test_an_answer_that_never_ends_is_hung_up_on(monkeypatch):
    monkeypatch.setattr(feed_client, "TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:

        def trickle():
            with listener.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                wait_for(lambda: connection.sendall(b" "))

        answering = threads.submit(trickle)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(FeedError, match="no answer"):
            FeedClient(url, "good", transport=httpx.HTTPTransport()).run([script()])
        assert isinstance(answering.exception(), ConnectionError)
