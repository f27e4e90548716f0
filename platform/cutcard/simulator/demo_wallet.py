"""The seamless operator's side of the demo: the reference wallet, in this process and on loopback."""

import re
import threading
from datetime import datetime

from django.conf import settings

from cutcard.simulator import demo_accounts, demo_operators
from settlement import operator_settings, players
from settlement.models import Player
from settlement.wallets import reference, switching
from tables import phrases
from tables.staff_log import Act

PLAYER = "sam"
OWN_URL = re.compile(rf"http://127\.0\.0\.1:(\d+){demo_operators.WALLET_PATH}")


class DemoWallet(reference.Wallet):
    """Start it only with the home folder's lock, or it would take the calls from a demo that is running."""

    def __init__(self, now: datetime) -> None:
        operator = demo_operators.harbour()
        # There is no secret if staff have given the operator a transfer wallet.
        secret = operator.wallet_secret or switching.new_secret()
        super().__init__(settings.CUTCARD_HOME / "wallet.sqlite3", secret)

        is_ours = OWN_URL.fullmatch(operator.wallet_url)  # staff may have pointed it at a wallet of theirs
        try:
            server = reference.Server(self, int(is_ours[1]) if is_ours else 0)
        except OSError:  # another program has the last start's port
            server = reference.Server(self, 0)
        self.url = server.url + demo_operators.WALLET_PATH
        if is_ours:
            act = Act(None, now, phrases.BY_THE_DEMO())
            operator_settings.configure(operator, {"wallet_url": self.url}, act=act)
        # It lasts as long as the process, so that the calls in flight at Ctrl-C are answered.
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def player(self, name: str, now: datetime) -> Player:
        operator, currency = demo_operators.harbour(), demo_operators.fun()
        self.open_account(name, currency.code, demo_accounts.GUEST_MONEY)
        return players.register(operator, external_id=name, currency=currency, now=now)[0]

    def token(self, now: datetime) -> str:
        return players.issue_token(self.player(PLAYER, now), now=now)[0]

    def deposit(self, to: Player, amount: int, now: datetime) -> None:
        """Add money at the operator, which Cutcard hears of only when it next asks."""
        if not demo_operators.harbour().is_seamless:
            demo_accounts.deposit(to, amount, now)
            return
        with self.lock:
            query = "UPDATE accounts SET balance = balance + ? WHERE player = ?"
            self.db.execute(query, (amount, to.external_id))
