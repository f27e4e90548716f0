import pytest

from common.parsing import BadShape
from cutcard.live.consumer import Subscribe, read_request


def test_null_for_an_optional_field_means_that_it_is_absent():
    assert read_request('{"op": "subscribe", "table": "B1", "lobby": null}') == Subscribe(table="B1")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"op": "auth"', "the message is not JSON in UTF-8: it ends too soon"),
        ("[]", "the message must be an object whose op is one of auth, subscribe, unsubscribe, ping"),
        (b'{"op": "auth", "token": 7}', "token must be text"),
        ('{"op": "subscribe"}', 'Give either "table" or "lobby": true'),
    ],
)
def test_a_bad_message_is_explained_in_our_own_words(data, message):
    with pytest.raises(BadShape) as bad:
        read_request(data)
    assert bad.value.message == message
