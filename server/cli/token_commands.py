"""Declares the `calwarden token` commands. `tokens` does their work."""

from typing import Annotated

import anyio
import typer

from server.cli.options import Config, StateDir, load_for_operator, plain_errors
from server.config import settings

token = typer.Typer(help="Bearer tokens for `serve --http`.", no_args_is_help=True)


@token.command("create")
def create_token(
    name: str,
    tools: Annotated[
        list[str] | None, typer.Option("--tools", help="Only these tools, separated by commas.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Only the tools that read.")] = False,
    approve_in_client: Annotated[
        bool,
        typer.Option("--approve-in-client", help="Accept its forms and cards. Its holder can then approve."),
    ] = False,
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """Print a new token for the configured account. It is shown only this once."""
    from server.cli import tokens

    with plain_errors():
        loaded, folder = load_for_operator(config), settings.state_dir(state_dir)
        allowed = tokens.allowlist(tools, read_only=read_only)
        anyio.run(tokens.create, loaded, folder, name, allowed, approve_in_client)


@token.command("list")
def list_tokens(config: Config = None, state_dir: StateDir = None) -> None:
    """List everyone's tokens and connected clients."""
    from server.cli import tokens

    with plain_errors():
        anyio.run(tokens.show, load_for_operator(config), settings.state_dir(state_dir))


@token.command("revoke")
def revoke_token(
    name: Annotated[str, typer.Argument(help="A name or an id from `token list`.")],
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """Revoke a token or a connected client, at once and on every replica."""
    from server.cli import tokens

    with plain_errors():
        anyio.run(tokens.revoke, load_for_operator(config), settings.state_dir(state_dir), name)
