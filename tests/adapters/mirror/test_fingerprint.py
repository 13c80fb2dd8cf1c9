import os
import zoneinfo

import pytest

from adapters.mirror import fingerprint as module

edition = module.cache_fingerprint.__wrapped__


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "sample_package").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    file = tmp_path / "sample_package" / "__init__.py"
    file.write_text("A = 1")
    return file


def test_it_changes_with_the_program(package, monkeypatch):
    monkeypatch.setattr(module, "_READERS", ["sample_package"])
    before = edition()
    assert edition() == before
    package.write_text("A = 2")
    assert edition() != before


def test_it_changes_when_a_library_is_installed_anew(package, monkeypatch):
    monkeypatch.setattr(module, "_LIBRARIES", ["sample_package"])
    before = edition()
    os.utime(package, (1, 1))
    assert edition() != before


def test_it_changes_with_the_zones_of_the_system(tmp_path, monkeypatch):
    monkeypatch.setattr(zoneinfo, "TZPATH", [tmp_path])
    before = edition()
    (tmp_path / "tzdata.zi").write_text("# version 2031a")
    assert edition() != before
