from django.contrib import admin

from settlement.models import Dispute
from tables.admin.base import NewestFirstMixin, ReadOnlyAdmin


@admin.register(Dispute)
class DisputeAdmin(NewestFirstMixin, ReadOnlyAdmin):
    pass
