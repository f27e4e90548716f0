from django.conf import settings
from django.db import models


class Wallet(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, primary_key=True)
    balance = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Wallet {self.pk}"


class Bet(models.Model):
    wallet = models.ForeignKey(Wallet, models.PROTECT)
    round = models.BigIntegerField(db_index=True)
    spot = models.CharField(max_length=24)
    stake = models.BigIntegerField()
    placed_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Bet {self.pk}"


class Event(models.Model):
    table = models.CharField(max_length=64)
    seq = models.BigIntegerField()
    body = models.JSONField()
    processed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "seq"], name="one_event")]

    def __str__(self) -> str:
        return f"Event {self.pk}"


class Credit(models.Model):
    player = models.CharField(max_length=64)
    amount = models.BigIntegerField()
    answered_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Credit {self.pk}"
