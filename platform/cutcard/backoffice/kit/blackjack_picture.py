"""Lays out a blackjack table as the camera saw it, for an SVG of fixed width at any camera scale."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import median

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common.formats import listed
from cutcard.backoffice.kit.blackjack_labels import side_bet_name
from rounds.blackjack.cards import in_order_seen, placed_cards
from rounds.blackjack.chips import exponent_for, worth
from rounds.blackjack.message import Card, ChipStack, Corners, Message, Player, Point, Reading, Stack

WIDTH, MOST_HEIGHT, MARGIN = 1000, 640, 80
#: Without this limit, a single hand would be enlarged to fill the picture.
WIDEST_CARD = 56
#: A radius that still has room for the stack's value.
SMALLEST_CHIP = 16
NAME_GAP = 48


@dataclass(frozen=True)
class Mark:
    """A card, chip stack, banknote or name in the picture. `at` is where its text goes."""

    kind: str
    text: str
    at: complex
    size: float
    title: str = ""
    outline: Sequence[complex] = ()
    doubtful: bool = False
    fixed: bool = False
    wrong: bool = False

    @property
    def points(self) -> str:
        return " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in self.outline)


@dataclass
class Picture:
    """Everything to draw. Positions are complex numbers, x + yj, so the geometry is plain arithmetic."""

    height: float
    cards: list[Mark] = field(default_factory=list)
    chips: list[Mark] = field(default_factory=list)
    cash: list[Mark] = field(default_factory=list)
    names: list[Mark] = field(default_factory=list)
    width: float = WIDTH


def draw(
    message: Message, *, min_certainty: float, fixed: Collection[str] = (), mispaid: Collection[int] = ()
) -> Picture | None:
    """Return the picture of a message, or None if it gives no positions.

    `fixed` holds card addresses, and `mispaid` seat numbers.
    """
    outlines = [each.card.keypoints for each in placed_cards(message) if each.card.keypoints]
    chips = chain(*map(_chip_stacks, message.players), _layout_chip_stacks(message))
    points = [
        *chain(*outlines, *(bill.keypoints or () for bill in message.cash)),
        *(corner for _, _, stack in chips if stack.lt and stack.rb for corner in (stack.lt, stack.rb)),
    ]
    if not points:
        return None
    canvas = _Canvas(points, outlines, min_certainty)
    canvas.fixed = {id(each.card) for each in placed_cards(message) if each.address in fixed}

    dealer = canvas.add_hand(message.dealer.stack)
    canvas.add_name(pgettext("blackjack hand", "Dealer"), dealer, away_from=None)
    centre = _centre([mark.at for mark in dealer]) if dealer else complex(WIDTH / 2, -WIDTH)
    for seat, player in enumerate(message.players, start=1):
        marks = [mark for stack in player.stacks for mark in canvas.add_hand(stack)]
        marks += canvas.add_chips(_chip_stacks(player), wrong=seat in mispaid)
        canvas.add_name(_("Seat %(seat)s") % {"seat": seat}, marks, away_from=centre, wrong=seat in mispaid)
    canvas.add_chips(_layout_chip_stacks(message))
    canvas.add_cash(message)
    return canvas.picture


class _Canvas:
    def __init__(self, points: Sequence[Point], cards: Sequence[Corners], min_certainty: float) -> None:
        xs, ys = [x for x, _ in points], [y for _, y in points]
        card_width = (
            median(min(_sides([complex(*corner) for corner in card])) for card in cards) if cards else 0
        )
        spans = (max(xs) - min(xs)) / (WIDTH - 2 * MARGIN), (max(ys) - min(ys)) / (MOST_HEIGHT - 2 * MARGIN)
        self.unit = max(*spans, card_width / WIDEST_CARD, 1e-9)
        self.middle = complex(max(xs) + min(xs), max(ys) + min(ys)) / 2
        self.picture = Picture(height=(max(ys) - min(ys)) / self.unit + 2 * MARGIN)
        self.min_certainty = min_certainty
        self.fixed: set[int] = set()

    def place(self, point: Point) -> complex:
        return (complex(*point) - self.middle) / self.unit + complex(WIDTH, self.picture.height) / 2

    def add_hand(self, stack: Stack | None) -> list[Mark]:
        cards = [card for card in in_order_seen(stack.cards if stack else []) if card.keypoints]
        outlines = [[self.place(corner) for corner in card.keypoints or ()] for card in cards]
        marks = [self._card(*each) for each in zip(cards, outlines, [*outlines[1:], None], strict=False)]
        self.picture.cards += marks
        return marks

    def _card(self, card: Card, outline: list[complex], on_top: list[complex] | None) -> Mark:
        at, (short, long) = _centre(outline), sorted(_sides(outline))
        # The label moves to the part that the next card leaves in view.
        if on_top and 0 < abs(away := at - _centre(on_top)) < 0.8 * long:
            at += away / abs(away) * 0.26 * long
        title, doubtful = _tooltip(card.label, card), card.is_doubtful(self.min_certainty)
        return Mark("card", card.label, at, 0.42 * short, title, outline, doubtful, id(card) in self.fixed)

    def add_chips(self, stacks: Iterator[tuple[str, str, ChipStack]], *, wrong: bool = False) -> list[Mark]:
        marks = []
        for kind, name, stack in stacks:
            if stack.lt and stack.rb:
                corner, opposite = self.place(stack.lt), self.place(stack.rb)
                amount = worth([stack], exponent_for([stack]))
                mark = Mark(
                    kind,
                    f"{amount.major_units.normalize():f}" if amount else "",
                    (corner + opposite) / 2,
                    max(abs(opposite - corner) * 0.36, SMALLEST_CHIP),
                    _tooltip(listed([name, amount or _("value unread")]), stack),
                    doubtful=stack.is_doubtful(self.min_certainty),
                    wrong=wrong and kind == "payout",
                )
                marks.append(mark)
        self.picture.chips += marks
        return marks

    def add_cash(self, message: Message) -> None:
        for bill in message.cash:
            if outline := [self.place(corner) for corner in bill.keypoints or ()]:
                label = bill.label
                text = (
                    f"{label.denomination:g} {label.currency}" if label and label.denomination else _("cash")
                )
                size, doubtful = 0.3 * min(_sides(outline)), bill.is_doubtful(self.min_certainty)
                mark = Mark("cash", text, _centre(outline), size, _tooltip(text, bill), outline, doubtful)
                self.picture.cash.append(mark)

    def add_name(
        self, name: str, marks: list[Mark], *, away_from: complex | None, wrong: bool = False
    ) -> None:
        """Put a name just beyond its marks, as seen from the dealer."""
        if places := [place for mark in marks for place in mark.outline or [mark.at]]:
            centre = _centre(places)
            way = (centre - away_from) or 1j if away_from else -1j
            way /= abs(way)
            reach = max(((place - centre) / way).real for place in places)
            gap = NAME_GAP if away_from else NAME_GAP / 2
            self.picture.names.append(Mark("name", name, centre + way * (reach + gap), 18, wrong=wrong))


def _chip_stacks(player: Player) -> Iterator[tuple[str, str, ChipStack]]:
    """Yield (kind, name, stack) for a player's chips. Initial bets come first: others may lie on them."""
    yield from (("initial", _("Initial bet"), chips) for chips in player.initial_bets)
    for stack in player.stacks:
        yield from (("bet", pgettext("blackjack", "Bet"), chips) for chips in stack.main_bet_stacks)
        yield from (("bet", _("Back bet"), chips) for chips in stack.back_bet_stacks)
    for name, stacks in player.side_bets.items():
        yield from (("side", side_bet_name(name), chips) for chips in stacks)
    yield from (("payout", _("Payout"), chips) for chips in player.payout_stacks)


def _layout_chip_stacks(message: Message) -> Iterator[tuple[str, str, ChipStack]]:
    return (
        ("side", side_bet_name(name), chips)
        for name, stacks in message.layout_side_bets.items()
        for chips in stacks
    )


def _tooltip(what: str, reading: Reading) -> str:
    if reading.certainty is None:
        return what
    return _("%(reading)s, certainty %(certainty)g") % {"reading": what, "certainty": reading.certainty}


def _centre(places: Sequence[complex]) -> complex:
    return sum(places) / len(places)


def _sides(outline: Sequence[complex]) -> tuple[float, float]:
    return abs(outline[1] - outline[0]), abs(outline[2] - outline[1])
