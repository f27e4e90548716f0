"""The four roles. Each is given whole apps, so that a new model needs no line here."""

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import Q
from django.utils.translation import gettext_noop

APPS = ("tables", "rounds", "settlement")

READ = Q(codename__startswith="view_")
TABLES, ROUNDS, SETTLEMENT = (Q(content_type__app_label=label) for label in APPS)
STAFF_LOG = Q(content_type__model="staffaction")  # it quotes both roles' work, players' money included
# Whoever can change a multiplier or make an operator's key could get round finance's second approver.
ACCOUNTS = Q(content_type__model__in=["currency", "operator", "operatorkey", "limitset", "portallogin"])
BOARD = (ROUNDS & READ) | Q(codename="view_table")

#: A role is stored under its English name, and translated where it is shown.
ROLES = {
    gettext_noop("Table admin"): (TABLES & ~STAFF_LOG) | (ROUNDS & READ) | Q(codename="open_dispute"),
    gettext_noop("Finance"): (SETTLEMENT & (READ | ~ACCOUNTS)) | BOARD,
    gettext_noop("Account manager"): ACCOUNTS | BOARD | Q(codename="view_monthlystatement"),
    gettext_noop("Auditor"): READ & (TABLES | ROUNDS | SETTLEMENT | Q(codename="view_user")),
}
#: One person should not hold both.
KEPT_APART = {"Finance", "Account manager"}


def keep_up_to_date(*, using: str, **_: object) -> None:
    for label in (*APPS, "auth"):
        # Django makes each app's permissions on this same signal, and may not have made these yet.
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    for name, granted in ROLES.items():
        group = Group.objects.using(using).get_or_create(name=name)[0]
        group.permissions.set(Permission.objects.using(using).filter(granted))
