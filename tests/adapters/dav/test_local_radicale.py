import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx2
import pytest

from adapters import radicale
from adapters.radicale import local_radicale

READ_ONLY = "[all]\nuser: .+\ncollection: .*\npermissions: Rr\n"


def status(method, url, password="pw"):
    return httpx2.request(method, url, auth=("me", password), trust_env=False).status_code


def test_it_obeys_its_arguments_alone_and_gets_past_a_port_that_was_taken(tmp_path, monkeypatch, capfd):
    (tmp_path / "system.conf").write_text("[nonsense")
    monkeypatch.setenv("RADICALE_CONFIG", str(tmp_path / "system.conf"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        addresses = iter([f"127.0.0.1:{taken.getsockname()[1]}", radicale._free_address()])
        monkeypatch.setattr(radicale, "_free_address", lambda: next(addresses))
        with local_radicale(tmp_path / "sample", {"me": "pw"}, READ_ONLY) as url:
            assert status("PROPFIND", url) == 207
            assert status("PROPFIND", url, "wrong") == 401
            assert status("MKCALENDAR", url + "me/work/") == 403
    assert capfd.readouterr() == ("", "")
    with pytest.raises(httpx2.ConnectError):
        status("PROPFIND", url)


def test_a_server_that_cannot_start_points_to_its_log(tmp_path, monkeypatch):
    monkeypatch.setattr(radicale, "START_ATTEMPTS", 1)
    with (
        pytest.raises(radicale.DidNotStart, match=r"radicale\.log"),
        local_radicale(tmp_path, {}, "[nonsense"),
    ):
        pass


def test_it_does_not_outlive_a_killed_parent(tmp_path):
    script = (
        "import pathlib, sys; from adapters.radicale import local_radicale\n"
        "with local_radicale(pathlib.Path(sys.argv[1]), {}) as url: print(url, flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        port = urlsplit(parent.stdout.readline().strip()).port
        parent.kill()
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            socket.create_connection(("127.0.0.1", port)).close()
            time.sleep(0.02)
