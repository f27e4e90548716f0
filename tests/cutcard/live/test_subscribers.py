from hypothesis import given
from hypothesis import strategies as st

from cutcard.live.subscribers import TableSubscribers


class Recorder:
    def __init__(self):
        self.access = None
        self.received = []
        self.push = self.received.append


@given(st.permutations([*range(1, 11), 4, 7]), st.integers(0, 12), st.integers(0, 10))
def test_a_state_is_followed_by_each_later_version_once_and_in_order(arrivals, joins_after, version):
    audience, client = TableSubscribers(), Recorder()
    for arrival in arrivals[:joins_after]:
        audience.add(arrival, str(arrival).format)
    audience.start(client, version, "state")
    for arrival in arrivals[joins_after:]:
        audience.add(arrival, str(arrival).format)
    assert client.received == ["state", *map(str, range(version + 1, 11))]


def test_nothing_is_sent_across_a_hole():
    audience, client = TableSubscribers(), Recorder()
    audience.start(client, 1, "state")
    assert not audience.add(3, "3".format)
    assert (client.received, audience.behind(3)) == (["state"], [client])
