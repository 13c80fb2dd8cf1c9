import pytest

from adapters import secrets


@pytest.mark.parametrize("command", [r"printf ' 密 码\r\nurl: x'", ["printf", r" 密 码\n"]])
def test_the_password_is_the_first_line_that_the_command_prints(command):
    assert secrets.from_command(command) == " 密 码"


@pytest.mark.parametrize(
    "command", ["echo hunter2; echo hunter2 >&2; false", "true", "echo", ["/no/hunter2"]]
)
def test_a_command_that_gives_no_password_is_reported_without_its_words(command, capfd):
    with pytest.raises(secrets.CommandFailed) as failure:
        secrets.from_command(command)

    assert "hunter2" not in repr(failure.value) + "".join(capfd.readouterr())
