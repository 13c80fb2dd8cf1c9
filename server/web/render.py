"""The templates. Everything is escaped, and each document may run only the script that it came with."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from guards.language import language, say
from guards.text import one_line


def _visible(value: object) -> object:
    """Characters that would hide or reorder text are spelled out, in whatever a template prints."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(one_line, value.split("\n")))
    return value


_templates = Environment(
    loader=PackageLoader("server.web"),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@cache
def _asset(name: str) -> Markup:
    return Markup((files("server.web") / "templates" / name).read_text("utf-8"))


@cache
def content_policy(script: str) -> str:
    def allowed(name: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; base-uri 'none'; style-src {allowed('style.css')}; script-src {allowed(script)}"
    )


def render(template: str, **values: object) -> str:
    lang = {"en": "en", "zh": "zh-Hans"}[language.get()]
    return _templates.get_template(template).render(values, say=say, asset=_asset, lang=lang)


def card_document() -> str:
    """It holds no plan: hosts fetch it ahead of time, and keep it."""
    return render("card.html", policy=content_policy("card.js"))
