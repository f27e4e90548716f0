from django.contrib import admin

from tables.admin.base import ReadOnlyAdmin
from tables.models import Incident


@admin.register(Incident)
class IncidentAdmin(ReadOnlyAdmin):
    fields = ("code", "source", "source_table", "count", "first_at", "last_at")
