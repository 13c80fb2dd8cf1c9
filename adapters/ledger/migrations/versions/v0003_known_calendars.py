"""The names of each user's calendars, and which of them each limit has named."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "known_calendars",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("names", sa.JSON, nullable=False),
        sa.Column("bindings", sa.JSON, nullable=False),
    )
