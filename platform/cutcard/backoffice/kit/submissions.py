"""Makes a form take effect once, however often it is sent.

Every form has a random key. The first request with a key claims it, and stores its answer. A repeat gets
that answer. The claim is not in the work's transaction, because some work, such as a pause, takes several.
"""

import base64
import time
from collections.abc import Callable
from datetime import timedelta

import msgspec
from cryptography.fernet import Fernet
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from common.errors import Refusal
from tables.models import Submission

KEPT_FOR = timedelta(days=30)
#: A page with a secret is shown again to a double click or a lost connection, and not to a later visitor.
PAGE_REPEATS_FOR = timedelta(minutes=1)
#: How long a repeat waits for the first request to finish.
WAITS, WAIT_SECONDS = 100, 0.1
NOT_TYPED = ("csrfmiddlewaretoken", "shown", "language")


class Answer(msgspec.Struct):
    #: A digest of what was sent.
    values: str
    #: Where to go next.
    location: str
    message: str = ""
    #: The page that was shown, if it was not a redirect.
    page: str = ""


def once(
    request: HttpRequest, work: Callable[[], str | HttpResponse | None], *, back: str
) -> HttpResponse | None:
    """Do the work and return its response, or answer a repeat without doing it.

    `work` returns a message to show at `back`, a response, or None if it did nothing, so that the form can be
    sent again. A request with no key, as from a script, is never a repeat.
    """
    if not request.POST.get("key"):
        return _respond(request, work(), back)
    for _wait in range(WAITS):
        claim, is_new = Submission.objects.get_or_create(
            digest=_digest(request), defaults={"at": timezone.now()}
        )
        if is_new:
            return _do(request, claim, work, back)
        if claim.answer:
            return _repeat(request, claim)
        time.sleep(WAIT_SECONDS)
    raise Refusal(
        "OUTCOME_UNKNOWN",
        _(
            "This form was sent before, and did not finish. "
            "See whether it took effect before you send it again."
        ),
    )


def answer_if_repeated(request: HttpRequest) -> HttpResponse | None:
    """Answer a repeat, for a view that stops offering its form once it has been sent."""
    done = Submission.objects.filter(digest=_digest(request)).exclude(answer="")
    claim = done.first() if request.POST.get("key") else None
    return _repeat(request, claim) if claim and _answer(request, claim).values == _values(request) else None


def _do(
    request: HttpRequest, claim: Submission, work: Callable[[], str | HttpResponse | None], back: str
) -> HttpResponse | None:
    done = work()
    if done is None:
        claim.delete()
        return None
    answer = Answer(_values(request), back)
    if isinstance(done, str):
        answer.message = done
    elif isinstance(done, TemplateResponse):
        answer.page = done.render().text
    else:
        answer.location = done.get("Location", back)
    claim.answer = _cipher(request).encrypt(msgspec.json.encode(answer)).decode()
    claim.save(update_fields=["answer"])
    Submission.objects.filter(at__lt=claim.at - KEPT_FOR).delete()
    return _respond(request, done, back)


def _respond(request: HttpRequest, done: str | HttpResponse | None, back: str) -> HttpResponse | None:
    if not isinstance(done, str):
        return done
    messages.success(request, done)
    return HttpResponseRedirect(back)


def _repeat(request: HttpRequest, claim: Submission) -> HttpResponse:
    answer = _answer(request, claim)
    # It is quoted as past, because it may no longer be true: a proposal may since have been approved.
    quoted = answer.message and _("The answer at the time: “%(answer)s”") % {"answer": answer.message}
    outcome = _("What it made is not shown again.") if answer.page else quoted
    if answer.values != _values(request):
        detail = _(
            "This form was already sent, with other values. %(outcome)s To do this as well, send it again."
        )
        raise Refusal("ALREADY_SENT", detail % {"outcome": outcome})
    if answer.page and timezone.now() - claim.at <= PAGE_REPEATS_FOR:
        return HttpResponse(answer.page)
    warning = _("This form was already sent, so nothing was done again. %(outcome)s") % {"outcome": outcome}
    messages.warning(request, warning.strip())
    return HttpResponseRedirect(answer.location)


def _answer(request: HttpRequest, claim: Submission) -> Answer:
    return msgspec.json.decode(_cipher(request).decrypt(claim.answer), type=Answer)


def _values(request: HttpRequest) -> str:
    typed = sorted(item for item in request.POST.lists() if item[0] not in NOT_TYPED)
    return _derive(request, "values", request.get_full_path(), typed).hex()


def _digest(request: HttpRequest) -> str:
    return _derive(request, "digest").hex()


def _cipher(request: HttpRequest) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive(request, "cipher")))


def _derive(request: HttpRequest, purpose: str, *more: object) -> bytes:
    parts = repr((request.user.pk, request.POST.get("key"), *more))
    return salted_hmac(f"cutcard.submission.{purpose}", parts, algorithm="sha256").digest()
