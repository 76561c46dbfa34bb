import pytest

from jolli_server.capture import reasons


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        ("I considered clamping ages to zero, but that accepts tokens dated years ahead.", True),
        ("We tried a lock file, but NFS ignores it.", True),
        ("An empty list is considered valid.", False),
    ],
)
def test_an_option_that_was_weighed_and_dropped_is_a_reason(sentence, is_kept):
    assert (sentence in reasons.gist(f"Here it is. {sentence}")) == is_kept
