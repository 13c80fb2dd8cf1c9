"""What a row keeps of its object's version, to tell from a later listing whether to fetch it again."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from adapters.account.protocol import Listing

NOT_FOUND = "not found"  # fits no listing, so every whole one has the object asked for again


def of(listing: Listing, url: str, etag: str = "") -> str:
    """Return an object's mark: `etag` or else the listed one, and its time of last change if listed."""
    return f"{etag or listing.etags[url]}\n{listing.stamps.get(url, '')}"


def etag_in(mark: str) -> str:
    return mark.partition("\n")[0]


def for_today(mark: str) -> str:
    """Return the mark of a forbidden object. It lapses daily, since a new right changes no ETag."""
    return f"{mark}\n{date.today()}"


def fits(held: str | None, listing: Listing, url: str) -> bool:
    """Return whether a row with the mark `held` is of the object as it is listed."""
    mark = of(listing, url)
    return held == mark or held == for_today(mark)


def added_to(listing: Listing, marks: Mapping[str, str]) -> Listing:
    """Return `listing` with the objects of `marks`, by URL, where it lacks them."""
    parts = {url: mark.partition("\n") for url, mark in marks.items()}
    return replace(
        listing,
        etags={url: etag for url, (etag, _, _) in parts.items()} | listing.etags,
        stamps={url: stamp for url, (_, _, stamp) in parts.items()} | listing.stamps,
    )
