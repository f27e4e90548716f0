"""Stops calling a wallet that keeps failing, apart from one call at a time that finds out if it is back."""

#: The pause between one failed probe and the next.
REST_S = 1


class Breaker:
    def __init__(self, opens_after: int) -> None:
        self.opens_after = opens_after
        self.failures = 0
        #: Set while every failure has been an answer about this one player, which says little of the others.
        self.only_player: str | None = None
        self.probe_at_s = 0.0

    @property
    def is_open(self) -> bool:
        return self.failures >= self.opens_after

    def admit(self, now_s: float, timeout_s: float, player: str | None = None) -> bool:
        """Tell whether to make a call. While the breaker is open, a yes makes that call the probe."""
        if not self.is_open or self.only_player not in (None, player):
            return True
        if now_s < self.probe_at_s:
            return False
        self.probe_at_s = now_s + timeout_s + REST_S
        return True

    def succeed(self) -> None:
        self.failures = 0

    def fail(self, now_s: float, *, player: str | None) -> None:
        """Count a failure. `player` is None if the wallet gave no answer at all."""
        self.only_player = player if not self.failures or player == self.only_player else None
        self.failures += 1
        self.probe_at_s = now_s + REST_S
