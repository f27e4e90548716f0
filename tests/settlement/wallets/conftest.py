import pytest


@pytest.fixture
def sam(wallet, studio):
    """A seamless player, at a round that takes bets."""
    studio.open()
    return wallet.player("sam")
