"""Outcomes that several flows return in place of a value."""


class Retry:
    """Another call moved the plan on, or wrote a plan in its way. Load it and check it again."""


class Unreachable:
    """The calendar server could not be read in the time allowed, so what it holds is not known."""
