from tables.models.alerts import Alert, AlertChannel
from tables.models.credentials import Credential
from tables.models.incidents import Incident
from tables.models.origin import Origin
from tables.models.sources import Source, SourceToken, Trust
from tables.models.staff_log import StaffAction, StaffLogLink
from tables.models.submissions import Submission
from tables.models.tables import Pause, SourceTable, Table, Terms

__all__ = [
    "Alert",
    "AlertChannel",
    "Credential",
    "Incident",
    "Origin",
    "Pause",
    "Source",
    "SourceTable",
    "SourceToken",
    "StaffAction",
    "StaffLogLink",
    "Submission",
    "Table",
    "Terms",
    "Trust",
]
