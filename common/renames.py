"""Every released Python name that has changed, with today's name for it.

`common.deprecation` keeps the old names working. Add a line whenever you move or rename a public one.
"""

#: Modules that moved. The names in them moved along, except for those in NAMES.
MODULES: dict[str, str] = {
    "rounds.games.shape": "common.parsing",
    "rounds.logfile": "common.json_files",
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
    "tables.clocks:Clock": "common.times:Clock",
    "tables.clocks:stamp": "common.times:stamp",
}

#: By today's class: each old method or property, and the attribute that does its work now.
MEMBERS: dict[str, dict[str, str]] = {}

#: By today's function: each old parameter name, and the new one.
PARAMETERS: dict[str, dict[str, str]] = {}
