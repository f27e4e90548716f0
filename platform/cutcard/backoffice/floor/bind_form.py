"""One form that binds any number of source tables, each to a new or an existing table of its game."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from django import forms
from django.db import transaction
from django.forms import BoundField
from django.utils.translation import gettext as _

from common.names import folded
from cutcard.backoffice.kit.actions import ReasonForm
from rounds import binding
from tables.models import SourceTable, Table
from tables.staff_log import Act

MOST_AT_ONCE = 50


class SourceTableFields(NamedTuple):
    source_table: SourceTable
    table: BoundField
    code: BoundField
    like: BoundField


class BindForm(ReasonForm):
    def __init__(self, source_tables: Sequence[SourceTable], data: Any) -> None:
        super().__init__(data)
        self.fields["reason"].required = False
        self.fields["private"] = forms.BooleanField(
            label=_("Make them private") if len(source_tables) > 1 else _("Make it private"),
            help_text=_(
                "Only operators that list it have it. A table that is private already, or that copies "
                "or replaces a private one, needs no tick."
            ),
            required=False,
        )
        self.source_tables = source_tables
        self.tables = {
            t.code: t for t in Table.objects.select_related("source_table__source").order_by("code")
        }
        self.codes = {folded(code): code for code in self.tables}
        taken = set(self.codes)
        for source_table in source_tables:
            alike = [table for table in self.tables.values() if table.game == source_table.game]
            code = _free_code(source_table.name, taken)
            taken.add(folded(code))
            self.fields |= {
                f"table-{source_table.pk}": forms.ChoiceField(
                    label=_("Bind to"),
                    choices=[
                        ("", _("A new table")),
                        *((table.code, _with_binding(table)) for table in alike),
                    ],
                    required=False,
                ),
                f"code-{source_table.pk}": forms.CharField(
                    label=_("New table's code"),
                    help_text=_("Players know it by this, for good."),
                    initial=code,
                    max_length=64,
                    validators=Table._meta.get_field("code").validators[:1],
                    required=False,
                ),
                f"like-{source_table.pk}": forms.ChoiceField(
                    label=_("Copy settings from"),
                    choices=[("", _("No other table")), *((table.code, table.code) for table in alike)],
                    required=False,
                ),
            }

    @property
    def parts(self) -> Iterator[SourceTableFields]:
        for each in self.source_tables:
            yield SourceTableFields(
                each, self[f"table-{each.pk}"], self[f"code-{each.pk}"], self[f"like-{each.pk}"]
            )

    def bindings(self) -> dict[str, str]:
        """Return the bindings that the page shows, since binding undoes those that are in its way."""
        games = {each.game for each in self.source_tables}
        return {str(each): _bound_to(getattr(each, "table", None)) for each in self.source_tables} | {
            _("Table %(table)s") % {"table": table}: _bound_to(table.source_table)
            for table in self.tables.values()
            if table.game in games
        }

    def clean(self) -> None:
        if self.errors:
            return
        chosen: set[str] = set()
        for part in self.parts:
            field = part.table if self.cleaned_data[part.table.name] else part.code
            code = self.cleaned_data[field.name]
            if not code:
                self.add_error(field.name, _("A new table needs a code."))
            elif code in chosen or (field is part.code and folded(code) in map(folded, chosen)):
                self.add_error(field.name, _("%(code)s can show only one source table.") % {"code": code})
            elif field is part.code and (twin := self.codes.get(folded(code))):
                self.add_error(
                    field.name,
                    _("There is already a table %(code)s. Give this one another code.") % {"code": twin},
                )
            chosen.add(code)

    def choices(self) -> Iterator[tuple[SourceTable, str, Table | None]]:
        for part in self.parts:
            table, code, like = (self.cleaned_data[field.name] for field in part[1:])
            yield part.source_table, table or code, self.tables.get(like)

    @transaction.atomic
    def bind(self, act: Act) -> list[Table]:
        """Bind all of the source tables, or none if one is refused."""
        private = self.cleaned_data["private"] or None
        return [
            binding.bind(each, code=code, like=like, private=private, act=act)
            for each, code, like in self.choices()
        ]


def _free_code(name: str, taken: set[str]) -> str:
    return next(
        code for code in chain([name], (f"{name[:58]}-{n}" for n in count(2))) if folded(code) not in taken
    )


def _bound_to(other: Table | SourceTable | None) -> str:
    return _("bound to %(name)s") % {"name": other} if other else _("unbound")


def _with_binding(table: Table) -> str:
    if table.source_table:
        return _("%(table)s (in place of %(source_table)s)") % {
            "table": table,
            "source_table": table.source_table,
        }
    return _("%(table)s (unbound)") % {"table": table}
