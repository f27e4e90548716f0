"""Serves the table page. The page is an ordinary API client, so the server does nothing else for it."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from common.errors import Refusal
from cutcard.simulator import demo_accounts


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "play/index.html", {"demo": settings.DEMO})


@require_POST
def guest(request: HttpRequest) -> HttpResponse:
    """Create a guest player and redirect to the table page. In the demo, this replaces an operator."""
    try:
        token = demo_accounts.create_guest(timezone.now())
    except Refusal as refusal:  # staff have suspended the guests' operator, or limited its credit
        return HttpResponse(refusal.detail, status=refusal.status, content_type="text/plain; charset=utf-8")
    return redirect(f"{reverse('play')}#token={token}")
