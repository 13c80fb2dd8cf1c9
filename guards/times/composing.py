"""Puts the pieces of a phrase together, giving each operator the words that it works on.

What a piece says of the time of day belongs to the whole phrase, wherever it stands.
"""

from datetime import timedelta

from guards.times.named_days import with_its_break
from guards.times.phrase import OF_THE_TIME, Bound, InvalidPhrase, Operator, Phrase, Piece
from guards.times.steps import Around, Beside, Either, Nth, Offset, Slice, Step, Stretch

_MOST_STEPS = 4  # each may double the readings


def compose(pieces: list[Piece]) -> Phrase:
    """Return the phrase that `pieces` make. Raises InvalidPhrase."""
    pieces = _with_fallbacks(pieces)
    time, days = Phrase(), list[Piece]()
    for index, piece in enumerate(pieces):
        if isinstance(piece, Phrase):
            time += piece.only(OF_THE_TIME)
            days += [piece.only(piece.said - OF_THE_TIME)] if piece.dated else []
        elif isinstance(piece.step, str):
            time += _bound(piece.step, piece, pieces[:index], pieces[index + 1 :])
        else:
            days.append(piece)
    if sum(isinstance(piece, Operator) for piece in days) > _MOST_STEPS:
        raise InvalidPhrase
    day = _folded(days)
    whole_break = time.bound in ("after", "before") and not (time.clock or time.part)
    return (with_its_break(day) if whole_break else day) + time


def _with_fallbacks(pieces: list[Piece]) -> list[Piece]:
    """Replace the operators that have no days beside them: "Friday after 3pm" names no later Friday."""
    kept: list[Piece] = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, Operator) and piece.otherwise:
            beside = pieces[index + 1 : index + 2] if piece.takes == "right" else kept[-1:]
            kept += [piece] if beside and beside[0].dated else piece.otherwise
        else:
            kept.append(piece)
    return kept


def _bound(bound: Bound, word: Operator, before: list[Piece], after: list[Piece]) -> Phrase:
    """Return a bound, and whether it stays within the day, as it does in "Friday before 3pm"."""
    if word.takes == "left":
        if not before or any(not (isinstance(each, Phrase) and each.zones) for each in after):
            raise InvalidPhrase
        in_day = bound == "after" or not any(piece.dated for piece in before)
        if bound == "before" and not _ends_at_its_start(before):
            bound = "by"
    elif not after or (after[0].dated and any(piece.dated for piece in before)):
        raise InvalidPhrase
    else:
        in_day = not any(piece.dated for piece in (after[:1] if bound == "after" else after))
    return Phrase(bound=bound, in_day=in_day or None)


def _ends_at_its_start(pieces: list[Piece]) -> bool:
    """Return whether 前 leaves these out. 周五前 takes in Friday, but 春节前 not the festival."""
    last = pieces[-1]
    if isinstance(last, Operator):
        return last.step == Around("break")
    return bool(last.named) or any(isinstance(each, Phrase) and each.clock for each in pieces)


def _folded(pieces: list[Piece]) -> Phrase:
    phrase = Phrase()
    for index, piece in enumerate(pieces):
        if isinstance(piece, Phrase):
            phrase = _merged(phrase, piece)
        elif piece.takes == "left":
            phrase = _applied(piece, phrase)
        else:
            return _taking_right(phrase, piece, pieces[index + 1 :])
    return phrase


def _taking_right(left: Phrase, operator: Operator, right: list[Piece]) -> Phrase:
    last = right[-1] if right else None
    if isinstance(last, Phrase) and last.said == {"weekday"}:
        if isinstance(operator.step, Nth):  # "the first week of May, on Friday"
            left, right = left + last, right[:-1]
        elif isinstance(operator.step, Offset) and isinstance(right[0], Phrase) and right[0].named:
            raise InvalidPhrase("vague")  # in "3 weeks after Christmas, on Friday" it may be either day's
    if not right and isinstance(operator.step, Nth | Slice) and left.said - {"weekday"}:  # "2031 week 12"
        return _applied(operator, left)
    if not right and isinstance(operator.step, Slice) and left.said:  # "Friday, end of day"
        return _applied(operator, left)
    return _merged(left, _applied(operator, _folded(right)))


def _applied(operator: Operator, base: Phrase) -> Phrase:
    step = operator.step
    assert not isinstance(step, str)
    if not base.said:
        if operator.default is None:
            raise InvalidPhrase("vague" if isinstance(step, Slice) else "words")
        base = operator.default
    return (with_its_break(base) if _follows(step) else base).then(step)


def _follows(step: Step) -> bool:
    """Return whether `step` finds days that come once its base is over."""
    if isinstance(step, Either):
        return any(map(_follows, step.steps))
    if isinstance(step, Stretch):
        return not step.with_base and step.amount.roughly > timedelta()
    return isinstance(step, Beside) and step.nth > 0


def _merged(first: Phrase, last: Phrase) -> Phrase:
    """Merge two phrases. A year goes to the days that are counted from: "Q1 2032", "Easter week 2032"."""
    for counted, year in ((first, last), (last, first)):
        if counted.derived and year.said and year.said <= {"year", "years"}:
            return counted.with_root(counted.root + year)
    return first + last
