"""The table page. It is a client like any other, so all that the server does is hand it over."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from cutcard.simulator import demo_accounts


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "play/index.html", {"demo": settings.DEMO})


@require_POST
def guest(request: HttpRequest) -> HttpResponse:
    """The demo's stand-in for an operator: it launches the page for a new player."""
    return redirect(f"{reverse('play')}#token={demo_accounts.create_guest(timezone.now())}")
