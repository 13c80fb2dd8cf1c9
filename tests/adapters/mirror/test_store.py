import random
import sqlite3
from contextlib import closing

import pytest

from adapters.mirror import store
from adapters.mirror.index import Index
from adapters.mirror.rows import Row
from adapters.mirror.store import Lost, NoState, SyncState, Writer

ROWS = [
    Row(f"key {n}", f"etag {n}", first=n, last=n, people=f"person {n}", item=b"x" * 200) for n in range(60)
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "日历 #1?" / "copy.sqlite3"
    Writer(path).write(ROWS, [], SyncState("version", "token"))
    return path


def test_a_slow_sync_cannot_write_over_a_quicker_one(path):
    slow, quick = Writer(path), Writer(path)
    quick.write([Row("key 0", "new")], [], SyncState("newer", "token"))
    with pytest.raises(Lost):
        slow.write([Row("key 0", "old")], [], SyncState("older", "token"))
    assert store.state(path).marks.version == "newer"
    assert quick.etags(["key 0"]) == {"key 0": "new"}


def test_a_file_that_is_being_built_anew_is_not_read_as_the_old_one(path):
    index = Index(path, store.state(path).file_id)
    assert len(index.people()) == len(ROWS)
    path.unlink()
    Writer(path).write(ROWS[:1], [], SyncState())
    with pytest.raises(Lost):
        index.people()


def test_a_file_that_is_locked_has_no_state_and_comes_to_no_harm(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert store.state(path) is NoState.UNREADABLE
    assert store.state(path).marks.version == "version"


def test_whichever_bytes_change_only_true_rows_are_kept_and_no_version(path):
    whole, choose = path.read_bytes(), random.Random(1)
    used = [place for place, byte in enumerate(whole) if byte and byte != ord("x")]
    for place in [*range(100), *choose.sample(used, 150)]:
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ choose.randrange(1, 256)]) + whole[place + 1 :]
        )
        assert store.state(path) is NoState.TOUCHED
        writer = Writer(path)
        assert writer.state.marks == SyncState()
        assert writer.etags(None).items() <= {row.key: row.etag for row in ROWS}.items()
        assert Index(path, writer.state.file_id).people() <= {row.people for row in ROWS}
