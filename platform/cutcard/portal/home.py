from django.http import HttpRequest, HttpResponse

from cutcard.backoffice.kit.pages import operator_of, page


def show(request: HttpRequest) -> HttpResponse:
    return page(request, "backoffice/kit/page.html", title=str(operator_of(request)))
