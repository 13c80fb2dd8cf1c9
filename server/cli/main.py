"""The commands. Each imports what it needs when it runs, since clients wait for `serve` to start."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import anyio
import typer

from adapters.folders import demo_folder
from guards.language import language, say
from guards.results import Failed, Stop
from server import settings

app = typer.Typer(
    help="Lets an assistant work on your CalDAV calendar without being able to damage it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
token = typer.Typer(help="Bearer tokens for `serve --http`.", no_args_is_help=True)
app.add_typer(token, name="token")

Config = Annotated[Path | None, typer.Option("--config", help="The configuration file.")]
StateDir = Annotated[
    Path | None, typer.Option("--state-dir", help="The folder with the plans and the audit trail.")
]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Stop as stop:
        typer.echo(stop.result.message, err=True)
        raise typer.Exit(1) from None


def _load(config: Path | None, kind: type[settings.Settings] = settings.Settings) -> settings.Settings:
    loaded = settings.load(config, kind)
    language.set(loaded.language)
    return loaded


def _load_for_operator(config: Path | None) -> settings.Settings:
    return _load(config, settings.OperatorSettings)


@app.callback()
def _before_any_command() -> None:
    language.set(settings.default_language())
    if isinstance(sys.stdout, io.TextIOWrapper):  # piped on Windows, it has a code page without most names
        sys.stdout.reconfigure(errors="backslashreplace")


@app.command()
def setup(
    config: Config = None,
    state_dir: StateDir = None,
    ca_file: Annotated[
        Path | None, typer.Option("--ca-file", help="The certificate of your server's private CA.")
    ] = None,
) -> None:
    """Connect a calendar account, and add Calwarden to your assistant."""
    from server.cli.setup import set_up

    with _plain_errors():
        set_up(settings.config_file(config), settings.state_dir(state_dir), ca_file)


@app.command()
def doctor(config: Config = None, state_dir: StateDir = None) -> None:
    """Say what works and what to mend. Writes nothing."""
    from server.cli.doctor import examine

    with _plain_errors():
        if not anyio.run(examine, _load(config), settings.config_file(config), settings.state_dir(state_dir)):
            raise typer.Exit(1)


@app.command()
def serve(
    config: Config = None,
    state_dir: StateDir = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve a local sample calendar; needs no account.")
    ] = False,
    http: Annotated[bool, typer.Option("--http", help="Serve over HTTP, to people who sign in.")] = False,
    host: Annotated[str | None, typer.Option(help="Where --http listens. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="For --http. Default: 8000.")] = None,
) -> None:
    """Serve MCP over standard input and output, or over HTTP."""
    if http and demo:
        raise typer.BadParameter(say("--demo cannot be combined with --http."))
    if http:
        from server.hosted.serving import serve_http

        with _plain_errors():
            address = (host or "127.0.0.1", 8000 if port is None else port)
            anyio.run(serve_http, _load_for_operator(config), settings.state_dir(state_dir), address)
        return
    if host or port is not None:
        raise typer.BadParameter(say("--host and --port need --http."))
    gc.disable()  # loading makes no garbage, and looking for some is a tenth of the start-up
    from server.tools.protocol import serve_stdio

    gc.freeze()
    gc.enable()
    if demo:
        from server.demo.sample import sample_account

        os.environ.pop(settings.DATABASE_VARIABLE, None)  # the demo has a ledger of its own
        folder = demo_folder(settings.state_dir(state_dir))
        with _plain_errors(), sample_account(folder, settings.for_demo(config)) as sample:
            anyio.run(serve_stdio, sample, folder)
        return
    try:
        loaded = _load(config)
    except Failed as mistake:
        # Clients hide a server that exits, so this one stays to tell the user what to correct.
        typer.echo(mistake.result.message, err=True)
        anyio.run(serve_stdio, mistake, settings.state_dir(state_dir))
        raise typer.Exit(1) from None
    anyio.run(serve_stdio, loaded, settings.state_dir(state_dir))


@app.command()
def demo() -> None:
    """Play two requests through a real MCP client, against a local CalDAV server."""
    from server.demo.play import play

    with _plain_errors():
        play()


@app.command()
def approve(
    plan_id: Annotated[str | None, typer.Argument(help="Default: each waiting plan in turn.")] = None,
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """Show a waiting plan, and ask whether to approve it."""
    from server.cli import deciding

    with _plain_errors():
        anyio.run(deciding.approve, _load_for_operator(config), settings.state_dir(state_dir), plan_id)


@app.command()
def reject(plan_id: str, config: Config = None, state_dir: StateDir = None) -> None:
    """Reject a waiting plan."""
    from server.cli import deciding

    with _plain_errors():
        anyio.run(deciding.reject, _load_for_operator(config), settings.state_dir(state_dir), plan_id)


@app.command()
def review(config: Config = None, state_dir: StateDir = None) -> None:
    """Open the waiting plans and recent changes in your browser."""
    from server.cli.review import review

    with _plain_errors():
        anyio.run(review, _load(config), settings.state_dir(state_dir))


@app.command()
def audit(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    state_dir: StateDir = None,
) -> None:
    """Print the audit trail, oldest first."""
    from server.cli.trail import print_trail

    with _plain_errors():
        print_trail(settings.state_dir(state_dir), as_json=as_json)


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

    with _plain_errors():
        loaded, folder = _load_for_operator(config), settings.state_dir(state_dir)
        allowed = tokens.allowlist(tools, read_only=read_only)
        anyio.run(tokens.create, loaded, folder, name, allowed, approve_in_client)


@token.command("list")
def list_tokens(config: Config = None, state_dir: StateDir = None) -> None:
    """List everyone's tokens and connected clients."""
    from server.cli import tokens

    with _plain_errors():
        anyio.run(tokens.show, _load_for_operator(config), settings.state_dir(state_dir))


@token.command("revoke")
def revoke_token(
    name: Annotated[str, typer.Argument(help="A name or an id from `token list`.")],
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """End a token or a connected client, at once and on every replica."""
    from server.cli import tokens

    with _plain_errors():
        anyio.run(tokens.revoke, _load_for_operator(config), settings.state_dir(state_dir), name)
