from django.contrib import admin

from settlement.models import Bet, Entry
from tables.admin.base import NewestFirstMixin, ReadOnlyAdmin


@admin.register(Bet, Entry)
class BookAdmin(NewestFirstMixin, ReadOnlyAdmin):
    pass
