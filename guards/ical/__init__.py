"""Reading, expanding, editing and comparing calendar objects."""

from guards.ical.cancelling import cancel
from guards.ical.changing import change, create
from guards.ical.comparing import differences
from guards.ical.disclosure import extras
from guards.ical.edits import Author, Edit, Rewrite
from guards.ical.item import Item
from guards.ical.limits import Unreadable
from guards.ical.reading import read
from guards.ical.repeat import check_rule
from guards.ical.responding import respond
from guards.ical.restoring import restore
from guards.ical.scopes import Reach, reach, scope_options, which_scope
from guards.ical.wording import describe_rule

__all__ = [
    "Author",
    "Edit",
    "Item",
    "Reach",
    "Rewrite",
    "Unreadable",
    "cancel",
    "change",
    "check_rule",
    "create",
    "describe_rule",
    "differences",
    "extras",
    "reach",
    "read",
    "respond",
    "restore",
    "scope_options",
    "which_scope",
]
