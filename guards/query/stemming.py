"""Reduces English words to their stems."""

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from typing import Any

_ALIAS = "_snowballstemmer_modules"


def english_stem(word: str) -> str:
    return str(_stemmer_class()().stemWord(word))


@cache
def _stemmer_class() -> Any:
    """Import the English stemmer alone. Its package's `__init__` imports forty languages, which take 2 MB.

    So the package's folder is opened under another name, as a package without an `__init__`.
    """
    installed = find_spec("snowballstemmer")
    assert installed
    folder = ModuleSpec(_ALIAS, None, is_package=True)
    folder.submodule_search_locations = installed.submodule_search_locations
    sys.modules.setdefault(_ALIAS, module_from_spec(folder))
    return import_module(f"{_ALIAS}.english_stemmer").EnglishStemmer
