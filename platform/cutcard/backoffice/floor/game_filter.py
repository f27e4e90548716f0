from typing import Any

from django.contrib import admin
from django.utils.translation import gettext_lazy

from cutcard.backoffice.kit.templatetags.round_parts import game_label
from rounds.table_kinds import TableKind


class GameFilter(admin.SimpleListFilter):
    title = gettext_lazy("game")
    parameter_name = "game"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        return [(game, game_label(game)) for game in TableKind.all_games()]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(game=self.value()) if self.value() else queryset
