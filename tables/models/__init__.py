from tables.models.alerts import Alert, AlertChannel
from tables.models.credentials import Credential
from tables.models.incidents import Incident
from tables.models.origin import Origin
from tables.models.second_factors import AuthenticatorApp, AuthenticatorKey, RecoveryCode, RecoveryDevice
from tables.models.sources import Source, SourceToken, Trust
from tables.models.staff_log import StaffAction, StaffLogLink
from tables.models.submissions import Submission
from tables.models.tables import Pause, SourceTable, Table, Terms

__all__ = [
    "Alert",
    "AlertChannel",
    "AuthenticatorApp",
    "AuthenticatorKey",
    "Credential",
    "Incident",
    "Origin",
    "Pause",
    "RecoveryCode",
    "RecoveryDevice",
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
