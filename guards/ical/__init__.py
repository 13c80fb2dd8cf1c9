"""Reading, expanding, editing and comparing calendar objects."""

from guards.ical.edits import Author, Edit, Rewrite
from guards.ical.item import Item
from guards.ical.limits import Unreadable
from guards.ical.reading import read
from guards.ical.repeat import check_rule
from guards.ical.wording import describe_rule

__all__ = ["Author", "Edit", "Item", "Rewrite", "Unreadable", "check_rule", "describe_rule", "read"]
