from django.contrib import admin

from tables.admin.base import ReadOnlyAdmin
from tables.models import Table


@admin.register(Table)
class TableAdmin(ReadOnlyAdmin):
    fields = ("code", "game")
