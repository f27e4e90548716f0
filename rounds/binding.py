"""Binds a source table to a table that players see, unbinds it, and changes a table's settings."""

from collections.abc import Mapping
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from common import locks
from common.errors import Refusal
from common.formats import translated
from rounds import betting, decks, phrases, table_settings
from rounds.feed import wakeups
from rounds.locked_stream import LockedStream, lock_stream
from rounds.lookup import numbers_listed
from rounds.models import Round
from tables.models import Source, SourceTable, Table, Terms
from tables.staff_log import Act, logged_about


@transaction.atomic
def bind(
    source_table: SourceTable,
    *,
    code: str,
    act: Act,
    like: Table | None = None,
    changes: Mapping[str, object] | None = None,
    private: bool | None = None,
) -> Table:
    """Bind to the table with this code, which is created if it is new and rebound if it is in use.

    Its settings are `like`'s, or else its own or the game's defaults, with `changes` on top. Unless `private`
    is given, an old table stays as it is, and a new one is private if it copies or replaces one that is.
    """
    source_table.refresh_from_db()
    game = source_table.game
    if not game:
        raise Refusal(
            "GAME_UNKNOWN",
            _("%(source_table)s has not said which game it deals yet.") % {"source_table": source_table},
        )
    Table(code=code).clean_fields(exclude={field.name for field in Table._meta.fields} - {"code"})
    table = _lock(code, also=source_table.pk) or Table(code=code, game=game)
    if Source.objects.filter(pk=source_table.source_id).exclude(retired_at=None).exists():
        raise Refusal(
            "SOURCE_RETIRED",
            _("%(source)s is retired. Reinstate it first.") % {"source": source_table.source},
        )
    for other in (table, like):
        if other and other.game != game:
            detail = _("%(table)s is a %(game)s table, and %(source_table)s deals %(dealt)s.")
            games = {"game": translated(phrases.game(other.game)), "dealt": translated(phrases.game(game))}
            raise Refusal("GAME_MISMATCH", detail % {"table": other, "source_table": source_table, **games})

    deck_count = decks.of_stream(source_table.pk)
    if table.pk:
        copied = table_settings.flatten(table_settings.load(like.terms_id)) if like else {}
        configure(table, copied, dealt_by=source_table, act=act)
        configure(table, changes or {}, private=private, dealt_by=source_table, act=act)
    else:
        forerunners = Table.objects.filter(Q(source_table=source_table) | Q(pk=like.pk if like else None))
        table.private = forerunners.filter(private=True).exists() if private is None else private
        settings = table_settings.load(like.terms_id) if like else table_settings.defaults(game)
        table.terms = table_settings.store(table_settings.revise(settings, changes or {}, decks=deck_count))
        table.full_clean(exclude=["source_table", "bound_at"])
        table.save()
    if table.source_table_id == source_table.pk:
        return table
    if isinstance(terms := table_settings.load(table.terms_id), table_settings.TableTerms):
        table_settings.check_edges(terms, decks=deck_count)

    for bound in Table.objects.filter(Q(pk=table.pk) | Q(source_table=source_table)).exclude(
        source_table=None
    ):
        unbind(bound, act=act)
    table.refresh_from_db()
    SourceTable.objects.filter(pk=source_table.pk).update(dismissed_at=None)
    with lock_stream(source_table.pk, now=act.now) as locked:
        locked.bind(table)
        table.missed, table.missed_before, table.round_due_since = "", 0, None
        _take_in_shoe(locked, table)
    notes = ({"settings from": like.code} if like else {}) | ({"private": "yes"} if table.private else {})
    act.log("bind table", table, after={"source_table": str(source_table), **notes})
    transaction.on_commit(lambda: wakeups.wake_workers([source_table.pk]))
    return table


@transaction.atomic
def unbind(table: Table, *, act: Act) -> None:
    """Unbind a table and stop its betting. A round with bets still settles, on the terms it opened with."""
    current = _lock(table.code)
    if current and current.source_table_id:
        with lock_stream(current.source_table_id, now=act.now) as locked:
            betting.close(locked, locked.stream.round)
            locked.unbind()
        act.log("unbind table", table, before={"source_table": str(locked.source_table)})
    table.refresh_from_db()


@transaction.atomic
def configure(
    table: Table,
    changes: Mapping[str, object],
    *,
    act: Act,
    name: str | None = None,
    private: bool | None = None,
    dealt_by: SourceTable | None = None,
) -> None:
    """Change a table's settings from the next round on. Names are those of `table_settings.flatten`.

    Its name, and whether it is private, change at once. The house edges are checked for the decks of its
    source table, or of `dealt_by` if it is about to be bound to that one.
    """
    _lock(table.code)
    table.refresh_from_db()
    settings = table_settings.load(table.terms_id)
    stream_id = dealt_by.pk if dealt_by else table.source_table_id
    revised = table_settings.revise(settings, changes, decks=decks.of_stream(stream_id))
    before = table_settings.flatten(settings) | {"name": table.name, "private": table.private}
    table.terms = table_settings.store(revised)
    if name is not None:
        table.name = name
    if private is not None:
        table.private = private
    now = table_settings.flatten(revised) | {"name": table.name, "private": table.private}
    after = {key: value for key, value in now.items() if value != before[key]}
    if not after:
        return
    table.save(update_fields=["terms", "name", "private"])
    act.log("change settings", table, before={key: before[key] for key in after}, after=after)
    if table.source_table_id:
        with lock_stream(table.source_table_id, now=act.now):
            pass  # the end of the block shows players whatever has changed


def terms_at(table: Table, at: datetime) -> Terms:
    """Return the terms that a table had at a time, by undoing the changes that the staff log has since."""
    settings = table_settings.load(table.terms_id)
    names = table_settings.flatten(settings)
    changes = logged_about(table).filter(action="change settings", at__gt=at)
    earlier: dict[str, object] = {}
    for before in changes.values_list("before", flat=True):
        earlier |= {name: value for name, value in before.items() if name in names}
    return table_settings.store(table_settings.revise(settings, earlier))


def _take_in_shoe(locked: LockedStream, table: Table) -> None:
    """Add the stream's shoe so far to the table's history, less what that history already covers.

    These rounds have no terms, so they never take bets.
    """
    rounds = Round.objects.filter(shoe=locked.stream.shoe, table=None, game=table.game)
    latest = locked.stream.round
    listed = numbers_listed(table, locked.stream.shoe.key) if locked.stream.shoe else set()
    if last_own := table.rounds.order_by("pk").last():
        rounds = rounds.filter(created_at__gt=last_own.settled_at or locked.now)
    rounds.exclude(number__in=listed).update(table=table)
    if latest and latest.table_id is None and latest.game == table.game and latest.number not in listed:
        latest.table = table


def _lock(code: str, *, also: int | None = None) -> Table | None:
    """Lock and return the table with this code, or None if there is none.

    Its stream is locked first, as any change to a bound table needs, and so is the stream `also`.
    """
    seen = Table.objects.filter(code=code).first()
    stream_id = seen.source_table_id if seen else None
    for each in sorted(filter(None, {stream_id, also})):
        locks.stream(each)
    table = Table.objects.select_for_update(no_key=True).filter(code=code).first()
    if (table.source_table_id if table else None) != stream_id:
        raise Refusal(
            "TABLE_CHANGED",
            _("Somebody else has just bound or unbound %(code)s. Look again.") % {"code": code},
        )
    return table
