"""Alembic's entry point. The ledger hands over a connection that is already inside its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
