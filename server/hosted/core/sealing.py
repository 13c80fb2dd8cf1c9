"""Authenticated encryption under the secret key, for passwords, clients' secrets and pending requests."""

import base64
import hmac
import secrets
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from filelock import FileLock

from adapters.folders import private_file, replace_text
from guards.model.i18n import say
from guards.model.results import Failed
from server.config.settings import database_url, environment

KEY_VARIABLE = "CALWARDEN_SECRET_KEY"
KEY_FILE = "secret.key"

_SHORTEST_KEY = 16


class Sealer:
    """Seals and opens text. Of several keys, separated by commas, the first seals and all of them open."""

    def __init__(self, folder: Path) -> None:
        given = environment().get(KEY_VARIABLE) or ("" if database_url() else _kept_key(folder))
        keys = [key.strip() for key in given.strip(", ").split(",")]
        if min(map(len, keys)) < _SHORTEST_KEY:
            message = say(
                "Set CALWARDEN_SECRET_KEY to a random text of at least 16 characters and no comma, the same "
                "for every replica. This makes one: openssl rand -hex 32"
            )
            raise Failed("not_configured", message)
        self.has_former_keys = len(keys) > 1
        self._keys = MultiFernet([_fernet(key) for key in keys])

    def seal(self, purpose: str, text: str) -> str:
        """Encrypt `text` so that it opens only for the same `purpose`."""
        return self._keys.encrypt(f"{purpose}:{text}".encode()).decode()

    def open(self, purpose: str, sealed: str, seconds: int | None = None) -> str | None:
        """Return the text, or None if it is older than `seconds`, or has another purpose or key."""
        with suppress(InvalidToken, UnicodeError):
            found, _, text = self._keys.decrypt(sealed.encode(), seconds).decode().partition(":")
            return text if found == purpose else None
        return None

    def rotate(self, sealed: str) -> str:
        """Return `sealed` under the first key, or unchanged if no key opens it."""
        with suppress(InvalidToken):
            return self._keys.rotate(sealed).decode()
        return sealed


def _fernet(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(key.encode(), b"calwarden vault", "sha256")))


def _kept_key(folder: Path) -> str:
    """Return the key in the state folder, making one at the first use."""
    try:
        with FileLock(private_file(folder, f"{KEY_FILE}.lock"), mode=0o600):
            if not (folder / KEY_FILE).exists():
                replace_text(folder / KEY_FILE, secrets.token_hex(32))
            return (folder / KEY_FILE).read_text("utf-8").strip()
    except (OSError, UnicodeError):
        message = say(
            "Calwarden cannot keep its secret key in {folder}. Check that the folder can be written, "
            "or set CALWARDEN_SECRET_KEY.",
            folder=folder,
        )
        raise Failed("not_configured", message) from None
