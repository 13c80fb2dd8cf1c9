"""The configuration: a file, and the environment on top of it. It is read whole or not at all."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from adapters.folders import default_config_file, default_state_dir
from guards.language import Language, say
from guards.policy import Access, Grant, Name, Policy, Preferences, Section
from guards.results import Failed, Unclear
from guards.text import brief

_ACCOUNT_VARIABLES = {
    "url": "CALDAV_URL",
    "username": "CALDAV_USERNAME",
    "email": "CALWARDEN_EMAIL",
    "ca_file": "CALWARDEN_CA_FILE",
    "allow_http": "CALWARDEN_ALLOW_HTTP",
}
_VARIABLES = {"timezone": "CALWARDEN_TIMEZONE", "language": "CALWARDEN_LANGUAGE"}

Address = Annotated[str, Field(pattern=r"^[^\s@<>,;]+@[^\s@<>,;]+$"), AfterValidator(str.lower)]


class Account(Section):
    name: Name = "default"
    url: Name
    username: Name
    email: Address | None = None
    other_emails: tuple[Address, ...] = ()
    password_env: Name | None = None
    password_command: Name | tuple[Name, ...] | None = None
    ca_file: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    allow_http: bool = False


class SampleAccount(Account):
    """The demo's. No file can describe one."""

    password: str
    via: str  # where requests for `url` really go


class Settings(Policy):
    timezone: str | None = None
    timeout_seconds: float = Field(20, gt=0, le=25)  # twice this must stay under a client's minute
    open_browser: bool = True
    language: Language = "en"
    accounts: tuple[Account, ...] = ()

    @field_validator("timezone")
    @classmethod
    def _a_zone(cls, text: str) -> str:
        from guards.times import read_zone

        try:
            return read_zone(text).key
        except Unclear as unclear:
            raise ValueError(unclear.result.message) from None

    @field_validator("accounts")
    @classmethod
    def _accounts_named_apart(cls, accounts: tuple[Account, ...]) -> tuple[Account, ...]:
        if len({account.name for account in accounts}) < len(accounts):
            raise ValueError("give each account a name of its own")
        return accounts

    @cached_property
    def zone(self) -> ZoneInfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        import tzlocal

        try:
            return ZoneInfo(str(tzlocal.get_localzone()))
        except (LookupError, ValueError):
            message = say("This computer's time zone could not be found. Set CALWARDEN_TIMEZONE.")
            raise Failed("not_configured", message) from None


def environment() -> dict[str, str]:
    # A desktop bundle passes a setting that was left empty as its own placeholder.
    return {
        name: value for name, value in os.environ.items() if value and not value.startswith("${user_config.")
    }


def state_dir(given: Path | None = None) -> Path:
    return (
        Path(given or environment().get("CALWARDEN_STATE_DIR") or default_state_dir()).expanduser().absolute()
    )


def config_file(given: Path | None = None) -> Path:
    return Path(given or environment().get("CALWARDEN_CONFIG") or default_config_file()).expanduser()


def load(given: Path | None = None) -> Settings:
    path = config_file(given)
    return _read(None if path == default_config_file() and not path.exists() else path, environment())


def _read(path: Path | None, variables: Mapping[str, str]) -> Settings:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        return Settings.model_validate(_with_environment(values, variables))
    except ValidationError as mistakes:
        cause = "; ".join(_explained(error) for error in mistakes.errors())
    except UnicodeError:
        cause = say("it is not saved as UTF-8")
    except OSError as error:
        cause = error.strerror or type(error).__name__
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = str(error)
    message = say(
        "The configuration in {source} cannot be used: {cause}. Correct it and restart Calwarden.",
        source=path or say("the environment"),
        cause=cause.rstrip("."),
    )
    raise Failed("not_configured", message)


def for_demo(given: Path | None) -> Settings:
    """The user's own file speaks of their calendars, so the demo follows only one that is named to it."""
    if given:
        return load(given)
    return _read(None, {name: value for name, value in environment().items() if name in _VARIABLES.values()})


def _with_environment(values: dict[str, Any], variables: Mapping[str, str]) -> dict[str, Any]:
    values = values | {key: variables[name] for key, name in _VARIABLES.items() if name in variables}
    account = {key: variables[name].strip() for key, name in _ACCOUNT_VARIABLES.items() if name in variables}
    if "CALDAV_PASSWORD" in variables:
        account["password_env"] = "CALDAV_PASSWORD"
    accounts = values.get("accounts", [])
    if not account or not isinstance(accounts, list) or not all(isinstance(each, dict) for each in accounts):
        return values
    meant = [each for each in accounts if _is_meant(each, account, alone=len(accounts) == 1)]
    if len(meant) == 1:
        return values | {"accounts": [each | account if each is meant[0] else each for each in accounts]}
    if account.keys().isdisjoint({"url", "username"}):
        return values  # these are for no account in particular; one may name them as its own
    return values | {"accounts": [account, *accounts]}


def _is_meant(listed: Mapping[str, Any], account: Mapping[str, str], *, alone: bool) -> bool:
    """Whether the environment speaks of this account of the file, rather than of a further one."""
    if "url" not in account:
        return alone or listed.get("username") == account.get("username")
    same_url = str(listed.get("url", account["url"])).rstrip("/") == account["url"].rstrip("/")
    return same_url and (alone or account.get("username") in (None, listed.get("username")))


def _explained(error: ErrorDetails) -> str:
    """Names the key. Only a word from a fixed list is quoted, since any other value may be a secret."""
    key = brief("".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in error["loc"]).lstrip("."))
    name = str(error["loc"][-1])
    if error["type"] == "extra_forbidden":
        sections: dict[str, type[Section]] = {
            "accounts": Account,
            "grants": Grant,
            "access": Access,
            "preferences": Preferences,
        }
        known = (sections[str(error["loc"][0])] if len(error["loc"]) > 1 else Settings).model_fields
        if name in Settings.model_fields and len(error["loc"]) > 1:
            return say("{key} belongs at the top of the file, above the first [section]", key=key)
        if likely := difflib.get_close_matches(name.lower(), known, n=1):
            return say("{key} is not a known key (did you mean {likely}?)", key=key, likely=likely[0])
        return say("{key} is not a known key", key=key)
    if error["type"] == "missing" and error["loc"][0] == "accounts":
        return say("{key} (or {variable}) is missing", key=key, variable=_ACCOUNT_VARIABLES[name])
    if error["type"] == "tuple_type":
        return say("{key} must be a list", key=key)
    quoted = f" “{brief(str(error['input']))}”" if error["type"] == "literal_error" else ""
    return f"{key}{quoted}: {error['msg'].removeprefix('Value error, ')}"
