"""The tables that only `serve --http` fills. A change here needs a migration."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Table, Text

from adapters.ledger.tables import Key, Utc, metadata

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("id", Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("server", Text, nullable=False),
    Column("username", Text, nullable=False),
    Column("sealed_password", Text, nullable=False),
    Column("client_id", Text),
    Column("audience", Text),
    Column("tools", JSON),
    Column("approves", Boolean, nullable=False),
    Column("created_at", Utc, nullable=False),
    Column("expires_at", Utc),
    Column("used_at", Utc),
    Column("refused_at", Utc),
    Index("sign_ins_by_user", "user"),
)

# A token is valid only while its row in `sign_ins` exists, so one issued during a revocation is useless.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("sign_in", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("terms", JSON, nullable=False),
    Column("spent", Boolean, nullable=False),
    Column("expires_at", Utc),
    Index("tokens_by_sign_in", "sign_in"),
)

people = Table(
    "people",
    metadata,
    Column("user", Text, primary_key=True),
    Column("choices", Text, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("expires_at", Utc, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("made", Integer, nullable=False),
    Column("expires_at", Utc, nullable=False),
)
