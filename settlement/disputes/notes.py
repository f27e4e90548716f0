"""Assigns a dispute to an owner, and adds notes to it. Neither moves money."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from common.errors import Refusal
from settlement.models import Dispute, Note
from tables.staff_log import Act


@transaction.atomic
def assign(dispute: Dispute, owner: User | None, *, act: Act) -> None:
    before = Dispute.objects.select_for_update(no_key=True).get(pk=dispute.pk).owner
    if owner != before:
        dispute.owner = owner
        dispute.save(update_fields=["owner"])
        act.log("assign dispute", dispute, before=_owner(before), after=_owner(owner))


@transaction.atomic
def add_note(dispute: Dispute, text: str, *, act: Act) -> Note:
    assert act.by
    if not text.strip():
        raise Refusal("INVALID_REQUEST", _("A note needs some text."), 400)
    note = Note.objects.create(dispute=dispute, text=text, by=act.by, at=act.now)
    act.log("add note", note, after={"text": text})
    return note


def _owner(user: User | None) -> dict[str, object]:
    return {"owner": user.username if user else None}
