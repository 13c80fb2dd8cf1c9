"""The commands. Each imports what it needs when it runs, since clients wait for `serve` to start."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import anyio
import typer

from adapters.allocator import return_freed_memory
from guards.model.i18n import language, say
from server.cli.grant_commands import grants
from server.cli.options import Config, StateDir, load, load_for_operator, plain_errors
from server.cli.token_commands import token
from server.config import settings

app = typer.Typer(
    help="Lets an assistant work on your CalDAV calendar without being able to damage it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(grants, name="grants")
app.add_typer(token, name="token")


@app.callback()
def _before_any_command() -> None:
    language.set(settings.default_language())
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe's code page cannot encode most names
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

    with plain_errors():
        set_up(settings.config_file(config), settings.state_dir(state_dir), ca_file)


@app.command()
def doctor(
    config: Config = None,
    state_dir: StateDir = None,
    write_test: Annotated[
        bool,
        typer.Option(
            "--write-test", help="Once you agree, write one test event and report what the server did."
        ),
    ] = False,
) -> None:
    """Check the configuration and each account, and say how to mend any fault."""
    with plain_errors():
        loaded, folder = load(config), settings.state_dir(state_dir)
        if write_test:
            from server.cli.write_test.command import run_write_test

            is_well = anyio.run(run_write_test, loaded, folder)
        else:
            from server.cli.doctor import examine

            is_well = anyio.run(examine, loaded, settings.config_file(config), folder)
    if not is_well:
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
    return_freed_memory()
    gc.set_threshold(20_000)  # at Python's own 700, the objects of calls under way are walked again and again
    if http:
        from server.hosted.serving import serve_http

        with plain_errors():
            address = (host or "127.0.0.1", 8000 if port is None else port)
            operator, folder = load_for_operator(config), settings.state_dir(state_dir)
            loop = {"use_uvloop": sys.platform != "win32"}
            anyio.run(serve_http, operator, folder, address, backend_options=loop)
        return
    if host or port is not None:
        raise typer.BadParameter(say("--host and --port need --http."))
    gc.disable()  # imports make no garbage, and collection would take a tenth of the start-up time
    from server.cli.stdio import serve_account, serve_sample

    gc.freeze()
    gc.enable()
    (serve_sample if demo else serve_account)(config, settings.state_dir(state_dir))


@app.command()
def demo() -> None:
    """Play two requests through a real MCP client, against a local CalDAV server."""
    from server.cli.demo import play

    with plain_errors():
        play()


@app.command()
def approve(
    plan_id: Annotated[str | None, typer.Argument(help="Default: each of your waiting plans.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Do not offer to save a grant.")] = False,
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """Show a waiting plan, and ask whether to approve it."""
    from server.cli.approve import approve_plan

    with plain_errors():
        anyio.run(approve_plan, load_for_operator(config), settings.state_dir(state_dir), plan_id, once)


@app.command()
def reject(plan_id: str, config: Config = None, state_dir: StateDir = None) -> None:
    """Reject a waiting plan."""
    from server.cli.approve import reject_plan

    with plain_errors():
        anyio.run(reject_plan, load_for_operator(config), settings.state_dir(state_dir), plan_id)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An iCalendar (.ics) file.")],
    calendar: Annotated[str | None, typer.Option(help="Default: the one in your preferences.")] = None,
    config: Config = None,
    state_dir: StateDir = None,
) -> None:
    """Show what a calendar file would add, and import it if you approve. Nobody is mailed."""
    from server.cli.import_file import import_file

    with plain_errors():
        anyio.run(import_file, load(config), settings.state_dir(state_dir), file, calendar)


@app.command()
def review(config: Config = None, state_dir: StateDir = None) -> None:
    """Open your waiting plans and recent changes in your browser."""
    from server.cli.review import review

    with plain_errors():
        anyio.run(review, load(config), settings.state_dir(state_dir))


@app.command()
def audit(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    state_dir: StateDir = None,
) -> None:
    """Print the audit trail, oldest first."""
    from server.cli.audit import print_trail

    with plain_errors():
        print_trail(settings.state_dir(state_dir), as_json=as_json)
