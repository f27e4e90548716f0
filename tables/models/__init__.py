from tables.models.alerts import Alert, AlertChannel
from tables.models.catalogue import Pause, SourceTable, Table, Terms
from tables.models.credentials import Credential
from tables.models.records import Incident, StaffAction
from tables.models.sources import Source, SourceToken, Trust

__all__ = [
    "Alert",
    "AlertChannel",
    "Credential",
    "Incident",
    "Pause",
    "Source",
    "SourceTable",
    "SourceToken",
    "StaffAction",
    "Table",
    "Terms",
    "Trust",
]
