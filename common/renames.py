"""Every released Python name that has changed, with today's name for it.

`common.deprecation` keeps the old names working. Add a line whenever you move or rename a public one.
"""

#: Modules that moved. The names in them moved along, except for those in NAMES.
MODULES: dict[str, str] = {
    "rounds.games.shape": "common.parsing",
    "rounds.logfile": "common.json_files",
    "settlement.api": "cutcard.api",
    "settlement.api.account": "cutcard.api.account",
    "settlement.api.answers": "cutcard.api.responses",
    "settlement.api.bodies": "cutcard.api.requests",
    "settlement.api.doors": "cutcard.api.base_views",
    "settlement.api.errors": "cutcard.api.error_codes",
    "settlement.api.examples": "cutcard.api.openapi.examples",
    "settlement.api.fields": "cutcard.api.openapi.fields",
    "settlement.api.openapi": "cutcard.api.openapi.document",
    "settlement.api.operators": "cutcard.api.operators",
    "settlement.api.paging": "cutcard.api.paging",
    "settlement.api.play": "cutcard.api.play",
    "settlement.api.reading": "cutcard.api.parsing",
    "settlement.api.reference": "cutcard.api.openapi.views",
    "settlement.api.roads": "cutcard.api.openapi.roads",
    "settlement.api.urls": "cutcard.api.urls",
    "tables.locks": "common.locks",
    "tables.meters": "common.counters",
    "tables.outages": "common.outages",
    "tables.prepared": "common.prepared",
    "tables.problems": "common.errors",
    "tables.push": "common.push",
    "tables.throttle": "common.throttling",
    "tables.triggers": "common.triggers",
}

#: Classes, functions and constants that were renamed, or went to another module than their neighbours.
NAMES: dict[str, str] = {
    "rounds.games.base:BadShape": "common.parsing:BadShape",
    "settlement.api.doors:Bearer": "cutcard.api.authentication:Bearer",
    "settlement.api.doors:OperatorBearer": "cutcard.api.authentication:OperatorBearer",
    "settlement.api.doors:PlayerBearer": "cutcard.api.authentication:PlayerBearer",
    "tables.clocks:Clock": "common.times:Clock",
    "tables.clocks:stamp": "common.times:stamp",
}

#: By today's class: each old method or property, and the attribute that does its work now.
MEMBERS: dict[str, dict[str, str]] = {}

#: By today's function: each old parameter name, and the new one.
PARAMETERS: dict[str, dict[str, str]] = {}
