"""Xandikos for many users, as a child process: FOLDER PASSWORD. Prints its port, and ends with its input.

Its own command line checks passwords only over TLS, and cannot say which port it was given.
"""

import asyncio
import socket
import sys
from types import SimpleNamespace

from aiohttp import web
from xandikos.multi_user import MultiUserFilesystemBackend, MultiUserXandikosApp
from xandikos.web import WELLKNOWN_DAV_PATHS, RedirectDavHandler, basic_auth_middleware


async def serve(folder, password):
    backend = MultiUserFilesystemBackend(folder, create_defaults=True)
    dav = MultiUserXandikosApp(backend, current_user_principal="/%(REMOTE_USER)s/")
    passwords = SimpleNamespace(check=lambda user, given: given == password)
    app = web.Application(middlewares=[basic_auth_middleware(passwords)])
    for path in WELLKNOWN_DAV_PATHS:
        app.router.add_route("*", path, RedirectDavHandler("/").__call__)
    app.router.add_route("*", "/{path_info:.*}", dav.aiohttp_handler)
    runner = web.AppRunner(app)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
