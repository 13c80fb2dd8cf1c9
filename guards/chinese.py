"""The Chinese for each sentence that goes through `say`."""

CHINESE: dict[str, str] = {}
