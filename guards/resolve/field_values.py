"""Takes the fields that need no resolving from a request."""

from typing import Any

from guards.model.fields import FIELDS, as_keywords
from guards.request.arguments import PreviewCreate, PreviewUpdate


def field_values(request: PreviewCreate | PreviewUpdate) -> dict[str, Any]:
    """Return the plain fields and the reminders that a request sets or clears, as keywords for `Edit`."""
    cleared = request.clear if isinstance(request, PreviewUpdate) else []
    given = {name: "" if name in cleared else getattr(request, name, None) for name in FIELDS}
    reminders = (
        () if "reminder_minutes" in cleared else tuple(dict.fromkeys(request.reminder_minutes)) or None
    )
    return as_keywords(given) | {"reminders": reminders}
