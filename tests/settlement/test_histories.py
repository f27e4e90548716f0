"""Random histories against a model that shares no code with settlement."""

from collections import Counter
from random import Random

import pytest

from settlement import audit
from settlement.disputes import choices, decisions
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor, result_of

WINNERS = {BANKER_SIX: "banker", PLAYER_NINE: "player", TIE: "tie"}
VOID = "void"
FUNDS = 10**9


def payout(spot, stake, outcome):
    if outcome == VOID or (outcome == "tie" and spot != "tie"):
        return stake
    return stake * {"banker": 195, "player": 200, "tie": 900}[spot] // 100 if spot == outcome else 0


class ModelRound:
    """The trust table as one would say it aloud, for a source whose guardrails never trip."""

    def __init__(self, number, manual):
        self.number, self.manual = number, manual
        self.bets, self.gifts, self.claims = [], Counter(), []
        self.outcome, self.rev = None, 0
        self.disputed = self.decided = False

    def paid(self, outcome):
        return [stake if late else payout(spot, stake, outcome) for _, spot, stake, late in self.bets]

    def net(self, name):
        paid = self.paid(self.outcome) if self.outcome else [0] * len(self.bets)
        mine = [back - bet[2] for bet, back in zip(self.bets, paid, strict=True) if bet[0] == name]
        return sum(mine) + self.gifts[name]

    def become(self, outcome, clawback=True):
        names = {bet[0] for bet in self.bets}
        before = {name: self.net(name) for name in names}
        self.outcome, self.disputed = outcome, False
        for name in names:
            gain = self.net(name) - before[name]
            self.gifts[name] -= min(gain, self.gifts[name]) if gain > 0 or not clawback else 0

    def told(self, outcome, *, first):
        """`outcome` is None for a result that cannot be true."""
        if outcome is None:
            applies = False
        elif not self.bets:
            applies = True
        elif self.outcome is None:
            applies = first or outcome == VOID or not self.manual
        elif self.disputed or (first and self.outcome == VOID):
            applies = False
        else:
            same_money = self.paid(outcome) == self.paid(self.outcome)
            applies = same_money or not (self.manual or self.decided or self.outcome == VOID)
        if applies:
            self.become(outcome)
        else:
            self.disputed = bool(self.bets)


class History:
    def __init__(self, rng, studio, staff, wallet):
        self.rng, self.studio, self.staff, self.wallet = rng, studio, staff, wallet
        self.players = {name: Bettor(studio, name, funds=FUNDS) for name in ("alice", "bob")}
        self.players["carol"] = wallet.player("carol")
        wallet.balances["carol"] = FUNDS
        self.rounds, self.sent = [], []

    def send(self, model, type, data):
        self.studio.clock.advance(2)
        self.sent.append(self.studio.event(type, data, round=model.number))
        self.studio.post(self.sent[-1])

    def play_round(self):
        self.studio.open()
        model = ModelRound(self.studio.number, self.studio.source.trust == "manual")
        self.rounds.append(model)
        for late in sorted(self.rng.random() < 0.2 for _ in range(self.rng.randrange(6))):
            if late and not any(bet[3] for bet in model.bets):
                self.studio.clock.advance(5)
            name, spot = self.rng.choice(list(self.players)), self.rng.choice(list(WINNERS.values()))
            stake, key = self.rng.randrange(100, 19_000), f"slip-{model.number}-{len(model.bets)}"
            for _ in range(self.rng.choice([1, 2])):
                self.players[name].bet(key=key, **{spot: stake})
            model.bets.append((name, spot, stake, late))
        self.studio.clock.advance(0 if any(bet[3] for bet in model.bets) else 2)
        self.studio.send("round.close")
        self.revise(model, honest=True)

    def revise(self, model=None, honest=False):
        model = model or self.rng.choice(self.rounds)
        deal = self.rng.choice(list(WINNERS))
        result, outcome = result_of(deal), WINNERS[deal]
        # Never two inconsistent first results running, which would lead to a pause.
        if self.rng.random() < 0.25 and (not honest or model.number % 2):
            result["cards"]["B3"], outcome = "5C", None
        model.rev += 1
        data = {"rev": model.rev, "complete": True, "result": result, "reason": "misread"}
        self.send(model, "round.result" if model.rev == 1 else "round.correct", data)
        model.claims.append(outcome)
        model.told(outcome, first=model.rev == 1)

    def cancel(self):
        model = self.rng.choice(self.rounds)
        self.send(model, "round.cancel", {"reason": "misdeal"})
        if model.claims[-1] != VOID:
            model.claims.append(VOID)
            model.told(VOID, first=False)

    def duplicate(self):
        assert self.studio.post(self.rng.choice(self.sent))[0]["status"] == "duplicate"

    def decide(self):
        for model in [model for model in self.rounds if model.disputed][:1]:
            round_ = self.studio.source_table.rounds.get(number=model.number)
            option = self.rng.choice([None, *choices.options(round_, self.studio.clock())])
            deal, clawback = self.rng.choice(list(WINNERS)), self.rng.random() < 0.5
            decision = decisions.decide(
                round_.disputes.get(closed_at=None),
                choice=option.choice if option else "enter",
                revision_id=option and option.revision and option.revision.pk,
                result=result_of(deal),
                clawback=clawback,
                basis=choices.basis(round_),
                act=self.studio.act(by=self.staff("first")),
            )
            if decision.state == "pending":
                decisions.approve(decision, act=self.studio.act(by=self.staff("second")))

            if option is None:
                outcome = WINNERS[deal]
            elif option.choice == "accept":
                outcome = model.claims[
                    round_.revisions.exclude(seq=None).filter(pk__lt=option.revision.pk).count()
                ]
            else:
                outcome = VOID if option.choice == "void" else model.outcome
            model.become(outcome, clawback)
            model.decided = True

    def check(self):
        assert list(audit.differences()) == []
        expected = {name: sum(model.net(name) for model in self.rounds) for name in self.players}
        self.wallet.deliver()
        nets = {name: player.net for name, player in self.players.items()}
        assert nets | {"carol": self.wallet.balances["carol"] - FUNDS} == expected
        disputed = self.studio.source_table.rounds.filter(disputed=True).values_list("number", flat=True)
        assert set(disputed) == {model.number for model in self.rounds if model.disputed}


@pytest.mark.parametrize("trust", ["manual", "guarded"])
@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.both_databases), 1, 2])
def test_every_player_has_what_the_model_says_after_every_step(studio, staff, wallet, seed, trust):
    studio.set_source(trust=trust, correction_money=10**9, corrections_per_round=99, corrections_per_hour=99)
    history = History(Random(f"{seed} {trust}"), studio, staff, wallet)
    steps = [history.play_round, history.revise, history.cancel, history.duplicate, history.decide]

    for step in [history.play_round, *history.rng.choices(steps, weights=[1.2, 5, 1, 1, 4], k=60)]:
        if step == history.decide and not any(model.disputed for model in history.rounds):
            continue  # nothing would happen, so there is nothing new to check
        step()
        history.check()
