"""What `common.parsing` says about a value that does not have the expected type."""

from common.phrases import Phrase

NOT_UNICODE = Phrase("shape.not_unicode", "text must be valid Unicode, with no lone surrogate")
REQUIRED = Phrase("shape.required", "%(name)s is required")
ONLY_FIELDS = Phrase("shape.only_fields", "the only fields are %(fields)s")
MUST_BE = Phrase("shape.must_be", "%(name)s must be %(expected)s")
RULE = Phrase("shape.rule", "must be %(expected)s")
THE_VALUE = Phrase("shape.the_value", "the value")
EACH_KEY = Phrase("shape.each_key", "each key of %(name)s")
EACH_ENTRY = Phrase("shape.each_entry", "each entry of %(name)s")

# What it must be
ONE_OF = Phrase("shape.one_of", "one of %(values)s")
BOOLEAN = Phrase("shape.boolean", "true or false")
INTEGER = Phrase("shape.integer", "an integer")
NUMBER = Phrase("shape.number", "a number")
UUID = Phrase("shape.uuid", "a UUID")
STRING = Phrase("shape.string", "text")
ARRAY = Phrase("shape.array", "an array")
OBJECT = Phrase("shape.object", "an object")
TIME = Phrase("shape.time", "a date and time that exists, such as 2026-09-24T03:00:30.000Z")
ZONED_TIME = Phrase(
    "shape.zoned_time", "a date and time that exists, with its zone, such as 2026-09-24T03:00:30.000Z"
)
DOCUMENTED = Phrase("shape.documented", "of the documented type")
MATCHING = Phrase("shape.matching", "%(kind)s matching %(pattern)s")
OF_VALUE = Phrase("shape.of_value", "%(kind)s of %(bounds)s")
OF_ENTRIES = Phrase("shape.of_entries", "%(kind)s of %(bounds)s entries")
OF_CHARACTERS = Phrase("shape.of_characters", "%(kind)s of %(bounds)s characters")
AT_MOST = Phrase("shape.at_most", "at most %(most)s")
AT_LEAST = Phrase("shape.at_least", "at least %(least)s")
BETWEEN = Phrase("shape.between", "%(least)s to %(most)s")
