"""Reads the chips and the side bets of a camera's message."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from rounds.blackjack import details, phrases
from rounds.blackjack.message import MAX_CHIP_STACKS, MAX_CHIPS, MAX_NAMES, ChipStack, Denomination, Money
from rounds.blackjack.nodes import Node, Walker, check_count

#: In one message. A count lets a few bytes stand for many chips.
MAX_COUNTED_CHIPS = 10_000
#: The name of a side bet that the camera lists without one.
UNNAMED = "unnamed"

Count = Annotated[int, Meta(ge=0, le=MAX_CHIPS)]


class ChipReader(Walker):
    counted_chips = 0

    def side_bets(self, node: Node) -> dict[str, list[ChipStack]]:
        bets: dict[str, list[ChipStack]] = {}
        for count, (name, stacks) in enumerate(self.named_stacks(node), start=1):
            check_count(node, count, MAX_NAMES)
            bets.setdefault(self.mapping.side_bet(name), []).extend(self.chip_stacks(stacks))
        return bets

    def named_stacks(self, node: Node) -> Iterator[tuple[str, Node]]:
        """Yield side bets from an object of names, or from a list of pairs, objects, lists or bare stacks."""
        for position, entry in enumerate(node.entries(), start=1):
            is_stack = self.has(entry, "chip_stack", "chips", "denomination", "lt")
            if self.names_its_bet(entry):
                fields = (self.peek if is_stack else self.fields)(entry, "side_bet")
                name = details.text(fields["name"]) if "name" in fields else str(position)
                yield name, entry if is_stack else fields["stacks"]
            elif is_stack:
                yield UNNAMED, entry
            elif isinstance(entry.value, dict):
                for key in entry.value:
                    yield details.text(entry._replace(value=key, name=phrases.A_NAME())), entry.child(key)
            elif len(pair := entry.entries()) == 2 and type(pair[0].value) in (str, int):
                yield details.text(pair[0]), pair[1]
            elif not isinstance(entry.value, str):  # a name alone is a bet that is offered, and has no chips
                yield str(position), entry

    def names_its_bet(self, node: Node) -> bool:
        """Tell an object like `{name, stacks}` from an object of side bets, one of which may be so called."""
        if not self.has(node, "side_bet", "name", "stacks"):
            return False
        return not isinstance(self.peek(node, "side_bet")["name"].value, list)

    def chip_stacks(self, node: Node) -> list[ChipStack]:
        return self.each(node, self.chip_stack, most=MAX_CHIP_STACKS)

    def chip_stack(self, node: Node) -> ChipStack | None:
        if node.value is None:
            return None
        if not isinstance(node.value, dict):
            chips = self.chips(node, "")
            return None if [chip.denomination for chip in chips] in ([], [0]) else ChipStack(chips=chips)
        fields = self.fields(node, "chip_stack")
        currency = self.detail(fields["currency"], details.text) or ""
        listed: list[Money] | None = None
        if isinstance(fields["chips"].value, list | dict):
            listed = self.chips(fields["chips"], currency)
        else:
            # One pile of like chips. A number in `chips` is how many they are, and not their value.
            count = fields["count" if "count" in fields else "chips"]
            listed = self.detail(fields["denomination"], lambda each: self.pile(currency, each, count))
        corners = self.detail(fields["lt"], details.point), self.detail(fields["rb"], details.point)
        return ChipStack(*corners, listed, **details.tracked(self, fields))

    def chips(self, node: Node, currency: str) -> list[Money]:
        piles = self.each(node, lambda each: self.like_chips(each, currency), most=MAX_CHIPS)
        check_count(node, sum(map(len, piles)), MAX_CHIPS)
        return [chip for pile in piles for chip in pile]

    def like_chips(self, node: Node, currency: str) -> list[Money]:
        """Read one chip, or several if it has a count."""
        if isinstance(node.value, list) and len(node.value) == 2 and _is_a_name(node.value[0]):
            return self.pile(details.text(node.child(0)), node.child(1), Node(None))
        if not isinstance(node.value, dict):
            return self.pile(currency, node, Node(None))
        fields = self.fields(node, "chip")
        currency = details.text(fields["currency"]) if "currency" in fields else currency
        return self.pile(currency, fields["denomination"], fields["count"])

    def pile(self, currency: str, denomination: Node, count: Node) -> list[Money]:
        """Return so many chips of one value, or one unread chip if either is unknown."""
        how_many = 1 if count.value is None else self.detail(count, lambda each: each.to(Count))
        if how_many is None or denomination.value is None:
            return [Money(currency)]
        if how_many > 1:
            self.counted_chips += how_many
            check_count(count, self.counted_chips, MAX_COUNTED_CHIPS)
        return [Money(currency, denomination.to(Denomination))] * how_many


def _is_a_name(value: object) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))
