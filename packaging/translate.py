"""Updates the gettext catalogues from the source, and compiles them: `python3 dev.py translate`."""

import sys
from contextlib import redirect_stderr
from io import BytesIO, StringIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).resolve().parents[1]
CATALOGUES = sorted(ROOT.glob("guards/locale/*/LC_MESSAGES/calwarden.po"))

_SOURCES = [("**.py", "python"), ("**/templates/**.html", "jinja2.ext:babel_extract")]
_KEYWORDS = {"say": (1,), "say_count": (1, 2)}


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file)


def compiled(catalogue: Catalog) -> bytes:
    file = BytesIO()
    write_mo(file, catalogue)
    return file.getvalue()


def _template() -> Catalog:
    """Extract every sentence of the source."""
    template = Catalog()
    # Babel also warns of an f-string among a sentence's values. A test checks that sentences are literals.
    with redirect_stderr(StringIO()):
        for package in ("adapters", "guards", "server"):
            for _, _, message, *_ in extract_from_dir(ROOT / package, _SOURCES, keywords=_KEYWORDS):
                template.add(message)
    return template


def main() -> int:
    """Add new sentences, drop those that are no longer said, and name those that lack a translation."""
    template, lacking = _template(), 0
    for path in CATALOGUES:
        catalogue = read(path)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        for message in catalogue:
            message.flags.clear()  # Babel takes "100% sure" for a printf format
            if not (all(message.string) if message.pluralizable else message.string):
                lacking += 1
                print(f"Translate in {path.relative_to(ROOT)}, and run this again: {message.id!r}")
        with path.open("wb") as file:
            write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True)
        path.with_suffix(".mo").write_bytes(compiled(catalogue))
    return bool(lacking)


if __name__ == "__main__":
    sys.exit(main())
