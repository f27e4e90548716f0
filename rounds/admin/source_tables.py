from django.contrib import admin

from tables.admin.base import ReadOnlyAdmin
from tables.models import SourceTable


@admin.register(SourceTable)
class SourceTableAdmin(ReadOnlyAdmin):
    fields = ("name", "game")
