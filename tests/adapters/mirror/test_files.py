"""Clean-up deletes what the mirror made, in this release or an earlier one, and nothing else."""

import os
from datetime import timedelta

import pytest

from adapters.mirror import files
from adapters.mirror.mirror import Mirror
from server.cli.demo_data import sample_account
from server.config.settings import Settings

USER, COPY = "0123456789abcdef01234567", "89abcdef0123456789abcdef"
OURS = [f"events-{COPY}.{end}" for end in ("sqlite3", "sqlite3-journal", "lock", "check")]
FOREIGN = [
    "wedding.jpg",
    "events-2019.sqlite3",
    f"events-{COPY}.sqlite3.bak",
    f"events-{COPY[::-1]}.sqlite3/x",
]


def fill(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("text")
    os.utime(folder, (0, 0))
    return folder


def contents(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def sweep(state_dir):
    files.remove_unused(state_dir, [], timedelta(days=7))


def test_an_unused_folder_of_ours_goes_whole(tmp_path):
    folder = fill(tmp_path / "mirror" / USER, *OURS, f"cards-{COPY}.sqlite3")
    sweep(tmp_path)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("name", "held"), [("photos-2019", FOREIGN), (f"{USER} copy", OURS), (USER, FOREIGN), (USER, [])]
)
def test_a_foreign_folder_stays_as_it_is(tmp_path, name, held):
    folder = fill(tmp_path / "mirror" / name, *held)
    sweep(tmp_path)
    assert (contents(folder), folder.stat().st_mtime) == (sorted(held), 0)


def test_a_link_to_a_folder_is_not_followed(tmp_path):
    target, link = fill(tmp_path / "elsewhere", *OURS), fill(tmp_path / "mirror") / USER
    link.symlink_to(target)
    sweep(tmp_path)
    assert contents(link) == sorted(OURS)


@pytest.mark.parametrize("clean", [sweep, lambda state_dir: Mirror(state_dir, None).keep_calendars("me", [])])
def test_foreign_files_and_links_stay_in_a_folder_of_ours(tmp_path, clean):
    folder, link = fill(files.folder_of(tmp_path / "mirror", "me")), f"events-{USER}.sqlite3"
    (folder / link).symlink_to(fill(tmp_path / "elsewhere", "diary") / "diary")
    fill(folder, *OURS, *FOREIGN)
    clean(tmp_path)
    assert contents(folder) == sorted([*FOREIGN, link])


def test_the_demo_removes_its_earlier_samples_and_nothing_else(tmp_path):
    earlier = fill(
        tmp_path / "calendars" / "2020-01-01" / "collections" / "collection-root" / "demo", "a.ics"
    )
    foreign = [fill(tmp_path / "calendars" / name, "a.ics") for name in ("mine", "2020-01-02")]
    with sample_account(tmp_path, Settings()):
        assert not earlier.parents[2].exists()
    assert [contents(folder) for folder in foreign] == [["a.ics"], ["a.ics"]]
