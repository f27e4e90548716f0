from django.contrib import admin

from tables.admin.base import ReadOnlyAdmin
from tables.models import Source


@admin.register(Source)
class SourceAdmin(ReadOnlyAdmin):
    fields = ("name", "trust")
