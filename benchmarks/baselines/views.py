from django.db import transaction
from django.db.models import F
from django.urls import path
from rest_framework import serializers
from rest_framework.authentication import TokenAuthentication
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.baselines.models import Bet, Event, Wallet
from benchmarks.baselines.tasks import process


class Bearer(TokenAuthentication):
    keyword = "Bearer"


class BaseAPIView(APIView):
    authentication_classes = [Bearer]
    permission_classes = [IsAuthenticated]


class WagerSerializer(serializers.Serializer):
    spot = serializers.CharField(max_length=24)
    stake = serializers.IntegerField(min_value=1)


class SlipSerializer(serializers.Serializer):
    round = serializers.IntegerField()
    bets = WagerSerializer(many=True)


class Bets(BaseAPIView):
    """Debits the wallet and inserts the bets. It has no betting window, limits, ledger or idempotency."""

    def post(self, request: Request) -> Response:
        serializer = SlipSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        slip = serializer.validated_data
        total = sum(wager["stake"] for wager in slip["bets"])
        with transaction.atomic():
            funded = Wallet.objects.filter(user=request.user, balance__gte=total)
            if not funded.update(balance=F("balance") - total):
                return Response({"code": "INSUFFICIENT_FUNDS"}, 422)
            bets = [
                Bet.objects.create(wallet_id=request.user.pk, round=slip["round"], **w) for w in slip["bets"]
            ]
        return Response({"bets": [bet.pk for bet in bets]}, 201)


class EventSerializer(serializers.Serializer):
    type = serializers.CharField()
    table = serializers.CharField(max_length=64)
    seq = serializers.IntegerField()
    ts = serializers.DateTimeField()
    data = serializers.DictField()


class Events(BaseAPIView):
    """Stores an event and queues a task for it. It has no ordering, rounds or rules."""

    def post(self, request: Request) -> Response:
        EventSerializer(data=request.data).is_valid(raise_exception=True)
        event = Event.objects.create(table=request.data["table"], seq=request.data["seq"], body=request.data)
        process.delay(event.pk)
        return Response({"status": "accepted"})


urlpatterns = [path("api/v1/bets", Bets.as_view()), path("ingest/v1/events", Events.as_view())]
