"""In a process of its own, since zones are cached."""

import os
import subprocess
import sys
from importlib.resources import files

import pytest

ASK = """
import datetime, zoneinfo, server
print(zoneinfo.ZoneInfo("Asia/Tokyo").utcoffset(datetime.datetime(2031, 1, 1)))
"""


@pytest.mark.parametrize(
    ("name", "version", "offset"),
    [
        ("tzdata.zi", "# version 2020a", "9:00:00"),
        ("tzdata.zi", "# version unknown", "9:00:00"),
        ("other", "", "9:00:00"),
        ("tzdata.zi", "# version 2999a", "0:00:00"),
        ("+VERSION", "2999a", "0:00:00"),
    ],
)
def test_the_systems_zones_are_used_only_if_they_are_newer(tmp_path, name, version, offset):
    (tmp_path / name).write_text(f"{version}\n")
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia/Tokyo").write_bytes(files("tzdata").joinpath("zoneinfo/UTC").read_bytes())
    env = os.environ | {"PYTHONTZPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", ASK], env=env, text=True).strip() == offset
