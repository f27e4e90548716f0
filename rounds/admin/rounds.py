from django.contrib import admin

from rounds.models import Round
from tables.admin.base import NewestFirstMixin, ReadOnlyAdmin


@admin.register(Round)
class RoundAdmin(NewestFirstMixin, ReadOnlyAdmin):
    fields = ("key", "status")
