"""Gives stored blackjack findings their incidents, and their rulings' details from the staff log."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F


def link_incidents(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A finding was counted on its incident at the time of the revision that raised it."""
    findings = apps.get_model("rounds", "BlackjackFinding").objects.filter(dispute=None, incident=None)
    incidents = apps.get_model("tables", "Incident").objects.filter(code__startswith="BLACKJACK_")
    for incident in incidents.order_by("pk"):
        findings.filter(
            code=incident.code.removeprefix("BLACKJACK_").lower(),
            round__source_table=incident.source_table_id,
            round__outcomes__rev=F("raised_in"),
            round__outcomes__created_at__range=(incident.first_at, incident.last_at),
        ).update(incident=incident)


def copy_rulings(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An entry's target is the finding's dispute or, if it has none, its round."""
    findings = apps.get_model("rounds", "BlackjackFinding").objects.filter(ruled_at=None).order_by("pk")
    entries = apps.get_model("tables", "StaffAction").objects.filter(action="rule on finding")
    for entry in entries.order_by("pk"):
        if entry.target_type == "settlement.dispute":
            about = findings.filter(dispute=entry.target_id)
        else:
            about = findings.filter(round=entry.target_id, dispute=None, message=entry.before["finding"])
        if finding := about.filter(ruling=entry.after["ruling"]).first():
            finding.ruled_by_id, finding.ruled_at, finding.ruling_reason = entry.by_id, entry.at, entry.reason
            finding.save(update_fields=["ruled_by", "ruled_at", "ruling_reason"])


class Migration(migrations.Migration):
    dependencies = [("rounds", "0006_findings"), ("settlement", "0013_staff_disputes")]

    operations = [
        migrations.RunPython(link_incidents, migrations.RunPython.noop),
        migrations.RunPython(copy_rulings, migrations.RunPython.noop),
    ]
