"""Who is signed in over HTTP, with which tokens, and what each has chosen. Tokens are kept as digests."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Row, or_, select

from adapters.ledger import known_calendars
from adapters.ledger.credential_tables import people, sign_ins, tokens
from adapters.ledger.database import Database, exclusively
from adapters.ledger.transactions import transaction, upsert

Kind = Literal["client", "token", "browser"]
TokenKind = Literal["code", "access", "refresh", "cookie"]

_SPENT_KEPT = timedelta(days=7)  # for so long, a second use is recognized as one
_GRACE = timedelta(seconds=60)  # for a reply that was lost, or two processes that refresh together


@dataclass(frozen=True)
class Credential:
    """One client, bearer token or browser of one person. It lasts no longer than its own password."""

    id: str
    kind: Kind
    name: str
    user: str
    server: str  # the origin that the password belongs to
    username: str
    sealed_password: str = field(repr=False)
    created_at: datetime
    expires_at: datetime | None = None
    client_id: str | None = None
    audience: str | None = None
    tools: Sequence[str] | None = None  # None leaves the operator's allowlist as it is
    approves: bool = False  # its forms and cards count as the person's word
    used_at: datetime | None = None
    refused_at: datetime | None = None  # when the calendar server refused its password


@dataclass(frozen=True)
class Token:
    kind: TokenKind
    secret: str = field(repr=False)
    expires_at: datetime | None
    terms: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Presented:
    """What a token stands for."""

    sign_in: Credential
    terms: Mapping[str, Any]
    choices: str | None  # the person's own settings


@dataclass(frozen=True)
class CredentialStore:
    """Where `user` is None, it stands for anyone."""

    database: Database

    @transaction
    def add(self, db: Connection, sign_in: Credential, token: Token) -> None:
        """The person stays known as one who came over HTTP, even once their sign-ins have ended."""
        db.execute(upsert(db, people).values(user=sign_in.user, choices="{}").on_conflict_do_nothing())
        db.execute(sign_ins.insert().values(vars(sign_in)))
        _issue(db, sign_in.id, token)

    @transaction
    def find(self, db: Connection, kind: TokenKind, secret: str, now: datetime) -> Presented | None:
        """A spent token is found too, so that `exchange` sees its second use."""
        query = (
            select(sign_ins, tokens.c.terms, people.c.choices)
            .join(tokens, tokens.c.sign_in == sign_ins.c.id)
            .outerjoin(people, people.c.user == sign_ins.c.user)
            .where(tokens.c.digest == digest(secret), tokens.c.kind == kind)
            .where(or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now))
        )
        row = db.execute(query).first()
        return Presented(_sign_in(row), row.terms, row.choices) if row else None

    @transaction
    def exchange(
        self, db: Connection, sign_in_id: str, secret: str, fresh: Sequence[Token], now: datetime
    ) -> bool:
        """Spend a token. A second use may be a thief's, and ends the sign-in (RFC 9700, 4.14)."""
        exclusively(db, f"tokens of {sign_in_id}")
        held = db.execute(select(tokens).where(tokens.c.digest == digest(secret))).first()
        if held and not held.spent:
            # With those issued beside it in a grace, so that no second line of tokens goes on unnoticed.
            unspent = (tokens.c.sign_in == sign_in_id, tokens.c.kind == held.kind, ~tokens.c.spent)
            db.execute(tokens.update().where(*unspent).values(spent=True, expires_at=now + _SPENT_KEPT))
        elif not (held and held.kind == "refresh" and now < held.expires_at - _SPENT_KEPT + _GRACE):
            db.execute(sign_ins.delete().where(sign_ins.c.id == sign_in_id))
            return False
        for token in fresh:
            _issue(db, sign_in_id, token)
        until = max(token.expires_at or now for token in fresh)
        return _amend(db, sign_in_id, expires_at=until)

    @transaction
    def note_use(self, db: Connection, sign_in_id: str, now: datetime) -> None:
        _amend(db, sign_in_id, used_at=now, refused_at=None)

    @transaction
    def note_refusal(self, db: Connection, sign_in_id: str, now: datetime) -> None:
        _amend(db, sign_in_id, refused_at=now)

    @transaction
    def end(self, db: Connection, sign_in_id: str, user: str | None) -> None:
        owned = [] if user is None else [sign_ins.c.user == user]
        db.execute(sign_ins.delete().where(sign_ins.c.id == sign_in_id, *owned))

    @transaction
    def of(self, db: Connection, user: str | None, now: datetime) -> list[Credential]:
        """Oldest first."""
        query = select(sign_ins).where(or_(sign_ins.c.expires_at.is_(None), sign_ins.c.expires_at > now))
        owned = [] if user is None else [sign_ins.c.user == user]
        return [_sign_in(row) for row in db.execute(query.where(*owned).order_by(sign_ins.c.created_at))]

    @transaction
    def choose(
        self,
        db: Connection,
        user: str,
        change: Callable[[str | None], str | None],
        rebind: known_calendars.Change | None = None,
    ) -> bool:
        """Store what `change` makes of a person's choices, unless that is None. Nobody else gets between."""
        exclusively(db, f"choices of {user}")
        choices = change(db.scalar(select(people.c.choices).where(people.c.user == user)))
        if choices is None:
            return False
        insert = upsert(db, people).values(user=user, choices=choices)
        db.execute(insert.on_conflict_do_update(index_elements=[people.c.user], set_={"choices": choices}))
        if rebind:
            known_calendars.amend(db, user, rebind)
        return True

    @transaction
    def reseal(self, db: Connection, anew: Callable[[str], str]) -> None:
        query = select(sign_ins.c.id, sign_ins.c.sealed_password).order_by(sign_ins.c.id)
        for row in db.execute(query).all():
            _amend(db, row.id, sealed_password=anew(row.sealed_password))

    @transaction
    def remove_expired(self, db: Connection, now: datetime) -> None:
        db.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
        ended = ~select(sign_ins.c.id).where(sign_ins.c.id == tokens.c.sign_in).exists()
        db.execute(tokens.delete().where(or_(tokens.c.expires_at <= now, ended)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _issue(db: Connection, sign_in_id: str, token: Token) -> None:
    kept = {"kind": token.kind, "terms": token.terms, "expires_at": token.expires_at}
    db.execute(tokens.insert().values(digest=digest(token.secret), sign_in=sign_in_id, spent=False, **kept))


def _amend(db: Connection, sign_in_id: str, **values: object) -> bool:
    return db.execute(sign_ins.update().where(sign_ins.c.id == sign_in_id).values(values)).rowcount == 1


def _sign_in(row: Row[Any]) -> Credential:
    return Credential(**{column.name: getattr(row, column.name) for column in sign_ins.columns})
