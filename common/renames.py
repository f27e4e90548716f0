"""Every released Python name that has changed, with today's name for it.

`common.deprecation` keeps the old names working. Add a line whenever you move or rename a public one.
"""

#: Modules that moved. The names in them moved along, except for those in NAMES.
MODULES: dict[str, str] = {}

#: Classes, functions and constants that were renamed, or went to another module than their neighbours.
NAMES: dict[str, str] = {}

#: By today's class: each old method or property, and the attribute that does its work now.
MEMBERS: dict[str, dict[str, str]] = {}

#: By today's function: each old parameter name, and the new one.
PARAMETERS: dict[str, dict[str, str]] = {}
