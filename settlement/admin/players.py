from django.contrib import admin

from settlement.models import Player
from tables.admin.base import NewestFirstMixin, ReadOnlyAdmin


@admin.register(Player)
class PlayerAdmin(NewestFirstMixin, ReadOnlyAdmin):
    pass
