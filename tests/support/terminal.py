"""A person at a real terminal, who reads each question before answering it."""

import io
import time
from pathlib import Path

import pexpect


def until_asleep(pid):
    """Python notices no signal between starting `input()` and blocking in it. Only a script is that quick."""
    stat = Path(f"/proc/{pid}/stat")
    while stat.exists() and stat.read_text().rpartition(") ")[2][0] in "RD":
        time.sleep(0.005)


class Terminal:
    def __init__(self, words, env, cwd=None):
        program, *arguments = map(str, words)
        self._child = pexpect.spawn(program, arguments, env=env, cwd=cwd, encoding="utf-8", timeout=60)
        self._child.logfile_read = self._screen = io.StringIO()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    @property
    def shown(self):
        return self._screen.getvalue().replace("\r\n", "\n")

    def wait_for(self, text):
        """Gives what was shown on the way."""
        assert self._child.expect_exact([text, pexpect.EOF, pexpect.TIMEOUT]) == 0, f"{text!r}:\n{self.shown}"
        return self._child.before

    def type(self, line):
        self._child.sendline(line)

    def answer(self, question, line):
        self.wait_for(question)
        self.type(line)

    def interrupt(self):
        until_asleep(self._child.pid)
        self._child.sendintr()

    def finish(self):
        """The exit status."""
        assert self._child.expect([pexpect.EOF, pexpect.TIMEOUT]) == 0, self.shown
        return self._child.wait()
