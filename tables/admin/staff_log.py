from django.contrib import admin

from tables.admin.base import NewestFirstMixin, ReadOnlyAdmin
from tables.models import StaffAction


@admin.register(StaffAction)
class StaffActionAdmin(NewestFirstMixin, ReadOnlyAdmin):
    pass
