"""The demo's sample casino, which launches the table page and frames it as an operator's site would.

It is served as localhost and the table page as 127.0.0.1, which a browser treats as two sites.
"""

from csp.decorators import csp_update
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from common.errors import Refusal
from cutcard.api import launch_urls
from cutcard.simulator import demo_accounts, demo_operators
from cutcard.simulator.demo import Demo
from cutcard.simulator.demo_wallet import PLAYER
from settlement import launches
from settlement.models import Player

VISITOR = "visitor"
#: In minor units of play money.
TOP_UP = 1_000_00


@csp_update({"frame-src": ["http://127.0.0.1:*"]})
@require_http_methods(["GET", "HEAD", "POST"])
def lobby(request: HttpRequest) -> HttpResponse:
    cutcard = Demo.running.url
    if request.build_absolute_uri("/") == f"{cutcard}/":
        return redirect(demo_operators.casino_origin(cutcard) + request.get_full_path())
    context: dict[str, object] = {"languages": settings.LANGUAGES, "chosen": request.POST}
    try:
        if request.method == "POST":
            context["url"] = _launch(request, cutcard)
    except Refusal as refusal:  # staff have suspended the operator, or limited its credit
        context["problem"] = refusal.detail
    return render(request, "play/sample_casino.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def cashier(request: HttpRequest, wallet: str) -> HttpResponse:
    context: dict[str, object] = {"is_cashier": True, "amount": demo_operators.fun().format(TOP_UP)}
    try:
        if request.method == "POST":
            player = _player(wallet)
            deposit = Demo.running.wallet.deposit if wallet == "seamless" else demo_accounts.deposit
            deposit(player, TOP_UP, timezone.now())
            context["is_paid"] = True
    except Refusal as refusal:
        context["problem"] = refusal.detail
    return render(request, "play/sample_casino.html", context)


def _launch(request: HttpRequest, cutcard: str) -> str:
    """Return the URL that a real casino's server gets from `POST operator/launch`."""
    wallet = "seamless" if request.POST.get("wallet") == "seamless" else "transfer"
    player, language = _player(wallet), request.LANGUAGE_CODE
    back, to_cashier = (
        request.build_absolute_uri(f"{path}?language={language}")
        for path in (reverse("sample_casino"), reverse("sample_cashier", args=[wallet]))
    )
    token, _ = launches.launch(
        player.operator,
        external_id=player.external_id,
        currency=player.currency,
        now=timezone.now(),
        return_url=back,
        cashier_url=to_cashier,
        reality_check_minutes=2 if "check" in request.POST else None,
    )
    return launch_urls.page_url(cutcard, player.operator_id, token=token, table=None, language=language)


@transaction.atomic
def _player(wallet: str) -> Player:
    now = timezone.now()
    if wallet == "seamless":
        return Demo.running.wallet.player(PLAYER, now)
    player = demo_accounts.player(VISITOR, now)
    if not player.transfers.exists():
        demo_accounts.deposit(player, demo_accounts.GUEST_MONEY, now)
    return player
