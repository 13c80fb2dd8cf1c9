"""Plans, the audit trail and known sign-ins."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "plans",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("user", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("started_at", sa.DateTime),
        sa.Column("ended_at", sa.DateTime),
        sa.Column("authorized_by", sa.Text),
        sa.Column("step_count", sa.Integer, nullable=False),
        sa.Column("marks", sa.JSON, nullable=False),
        sa.Column("body", sa.Text),
        sa.Column("progress", sa.Text, nullable=False),
    )
    op.create_index("plans_by_creation", "plans", ["user", "created_at"])
    op.create_index("plans_by_start", "plans", ["user", "started_at"])
    op.create_index("plans_by_state", "plans", ["state", "ended_at"])
    op.create_table(
        "audit",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("user", sa.Text),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("plan_id", sa.Text),
        sa.Column("policy_version", sa.Text),
        sa.Column("authorized_by", sa.Text),
        sa.Column("arguments", sa.JSON, nullable=False),
        sa.Column("candidates", sa.JSON, nullable=False),
    )
    op.create_table(
        "logins",
        sa.Column("login", sa.Text, primary_key=True),
        sa.Column("user", sa.Text, nullable=False),
    )
