"""The search page. It finds a row by an id or key that a player or an operator gives."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _

from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import operator_of, page, require
from settlement import search


def find(request: HttpRequest) -> HttpResponse:
    """Search all that the user may open. For somebody who may not see players, that is only rounds."""
    text = request.GET.get("q", "")
    if request.user.has_perm("settlement.view_player"):
        matches = search.find(text, operator_of(request))
    else:
        require(request, "rounds.view_round")
        matches = search.find_rounds(text, operator_of(request))
    if only := matches.only:
        return HttpResponseRedirect(url_of(only))
    return page(
        request,
        "backoffice/finance/search.html",
        title=_("Search"),
        q=text,
        matches=matches,
        now=timezone.now(),
    )
