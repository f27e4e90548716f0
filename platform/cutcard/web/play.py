"""Serves the table page. It is an ordinary API client, so the server only sets its security policy."""

from csp.constants import SELF
from csp.decorators import csp_replace, csp_update
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_POST, require_safe

from common.errors import Refusal
from cutcard.simulator import demo_accounts
from cutcard.web import media_policy
from settlement import launches
from settlement.setting_values import ORIGIN


@require_safe
def page(request: HttpRequest) -> HttpResponseBase:
    """Render the page, which only the operator that `site` names may frame.

    The token is in the fragment, which no server sees. So the page itself refuses another operator's.
    """
    operator = launches.operator_at(request.GET.get("site", ""))
    origins = list(filter(ORIGIN.fullmatch, operator.origins)) if operator else []
    media = media_policy.origins(operator, first=request.GET.get("media", ""))
    context = {
        "demo": settings.DEMO and not operator,
        "site": launches.site_of(operator.pk) if operator else "",
        "origins": origins,
        "media": media,
        "languages": settings.LANGUAGES,
    }

    @csp_update({directive: [SELF, *allowed] for directive, allowed in media.items()})
    def view(request: HttpRequest) -> HttpResponseBase:
        response = render(request, "play/index.html", context)
        response["Referrer-Policy"] = "strict-origin"  # for the streams whose `auth` is `referer`
        return response

    if origins:
        return xframe_options_exempt(csp_replace({"frame-ancestors": origins})(view))(request)
    return view(request)


@require_POST
def guest(request: HttpRequest) -> HttpResponse:
    """Create a guest player and redirect to the table page. In the demo, this replaces an operator."""
    try:
        token = demo_accounts.create_guest(timezone.now())
    except Refusal as refusal:  # staff have suspended the guests' operator, or limited its credit
        return HttpResponse(refusal.detail, status=refusal.status, content_type="text/plain; charset=utf-8")
    return redirect(f"{reverse('play')}?language={request.LANGUAGE_CODE}#token={token}")
