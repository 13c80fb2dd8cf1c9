"""The file, the environment on top of it, and what a person is told about a mistake."""

import os
import plistlib
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest

from guards.model import i18n
from guards.model.results import Failed
from server.config import settings
from server.config.environment import ACCOUNT_VARIABLES, VARIABLES

WORK = '[[accounts]]\nname = "work"\nurl = "https://dav.example.org/"\nusername = "me"\n'
HOME = '[[accounts]]\nname = "home"\nurl = "https://home.example.org/"\nusername = "ich"\n'
SECRET = "s3cr3t-w0rd"


@pytest.fixture
def load(tmp_path):
    def load(text=None, **variables):
        if text is not None:
            path = tmp_path / "config.toml"
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            variables["CALWARDEN_CONFIG"] = str(path)
        with mock.patch.dict(os.environ, {"HOME": str(tmp_path), **variables}, clear=True):
            return settings.load()

    return load


@pytest.fixture
def refusal(load):
    def refusal(text=None, **variables):
        with pytest.raises(Failed) as failure:
            load(text, **variables)
        assert failure.value.reason == "not_configured"
        return failure.value.result.message

    return refusal


def logins(loaded):
    return [
        (account.name, account.url, account.username, account.password_env) for account in loaded.accounts
    ]


def test_with_nothing_configured_there_is_no_account_preference_or_grant(load):
    loaded = load()

    assert (loaded.accounts, loaded.grants, loaded.preferences.duration_minutes) == ((), (), None)


def test_every_key_of_the_first_release_still_means_the_same():
    path = Path(__file__).with_name("released_configuration.toml")
    written = tomllib.loads(path.read_text("utf-8"))
    written["accounts"][0]["ca_file"] = str(path.with_name("office-ca.pem"))

    loaded = settings.read(path, {})

    assert loaded.model_dump(mode="json", exclude_unset=True) == written
    assert loaded.version == "6467739a1c9e"  # as that release's audit rows have it


def test_the_environment_alone_makes_an_account(load):
    loaded = load(CALDAV_URL=" dav.example.org ", CALDAV_USERNAME="me\n", CALDAV_PASSWORD=SECRET)

    assert logins(loaded) == [("default", "https://dav.example.org/", "me", "CALDAV_PASSWORD")]
    assert SECRET not in repr(loaded)


def test_the_environment_wins_over_the_file(load):
    loaded = load(
        f'timezone = "UTC"\nopen_browser = true\n{WORK}email = "old@example.org"\npassword_env = "OLD"',
        CALWARDEN_TIMEZONE="Asia/Shanghai",
        CALWARDEN_OPEN_BROWSER="false",
        CALWARDEN_EMAIL="New@example.org",
        CALDAV_URL="https://moved.example.org/",
        CALDAV_PASSWORD=SECRET,
    )

    assert (loaded.zone.key, loaded.open_browser) == ("Asia/Shanghai", False)
    assert logins(loaded) == [("work", "https://moved.example.org/", "me", "CALDAV_PASSWORD")]
    assert loaded.accounts[0].email == "new@example.org"


@pytest.mark.parametrize(
    "which",
    [
        {"CALDAV_URL": "HOME.example.org"},
        {"CALDAV_USERNAME": "ich"},
        {"CALDAV_URL": "https://home.example.org:443"},
    ],
)
def test_among_several_accounts_the_environment_finds_its_own_however_the_address_is_typed(load, which):
    loaded = load(WORK + HOME, CALDAV_PASSWORD=SECRET, **which)

    assert [(a.name, a.password_env) for a in loaded.accounts] == [
        ("work", None),
        ("home", "CALDAV_PASSWORD"),
    ]


@pytest.mark.parametrize(("username", "inherits"), [("me", True), ("ME@example.org", True), ("bo", False)])
def test_another_user_of_the_same_server_does_not_get_the_files_mail_addresses(load, username, inherits):
    text = f'{WORK}email = "me@example.org"\nother_emails = ["team@example.org"]'

    (account,) = load(text, CALDAV_USERNAME=username).accounts

    assert (account.username, bool(account.email), bool(account.other_emails)) == (
        username,
        inherits,
        inherits,
    )


def test_a_password_for_no_account_in_particular_is_sent_to_none(load):
    assert [a.password_env for a in load(WORK + HOME, CALDAV_PASSWORD=SECRET).accounts] == [None, None]


def test_another_account_in_the_environment_joins_a_named_one_and_replaces_an_unnamed_one(load):
    other = {"CALDAV_URL": "https://other.example.org/", "CALDAV_USERNAME": "you"}
    unnamed = WORK.replace('name = "work"\n', "") + 'password_env = "MINE"'

    assert [account.name for account in load(WORK, **other).accounts] == ["default", "work"]
    assert logins(load(unnamed, **other)) == [("default", "https://other.example.org/", "you", None)]


@pytest.mark.parametrize("empty", ["", "  ", "${user_config.field}"])
def test_a_field_that_was_left_empty_is_not_given(load, empty):
    names = [*VARIABLES.values(), *ACCOUNT_VARIABLES.values(), "CALDAV_PASSWORD"]

    assert load(**dict.fromkeys([*names, "CALWARDEN_CONFIG"], empty)) == load()


def test_a_byte_order_mark_crlf_and_stray_spaces_change_nothing(load):
    untidy = "\ufeff" + WORK.replace('"me"', '" me "').replace("https://dav.example.org/", "DAV.example.org ")

    assert load(untidy.replace("\n", "\r\n")) == load(WORK)


@pytest.mark.parametrize(("given", "expected"), [("certs/ca.pem", "certs/ca.pem"), ("~/ca.pem", "ca.pem")])
def test_a_ca_file_is_found_from_the_configuration_and_not_the_working_folder(
    load, tmp_path, given, expected
):
    assert load(f'{WORK}ca_file = "{given}"').accounts[0].ca_file == tmp_path / expected


def test_a_user_name_inside_the_address_is_the_user_name(load):
    loaded = load(CALDAV_URL="https://me%40example.org@dav.example.org/dav/")

    assert logins(loaded) == [("default", "https://dav.example.org/dav/", "me@example.org", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('time_zone = "UTC"', "time_zone is not a known key (did you mean timezone?)"),
        ('[access]\nHidden = ["Diary"]', "access.Hidden is not a known key (did you mean hidden?)"),
        ("[acess]", "did you mean access?"),
        (WORK + HOME + "colour = 1", "accounts[2].colour is not a known key"),
        (WORK + 'timezone = "UTC"', "accounts[1].timezone belongs at the top"),
        ('hidden = ["Diary"]', "hidden belongs in the section access"),
        ('[[grants]]\nname = "g"\nactions = []\ncalendar = "Work"', "did you mean calendars?"),
        ('[[grants]]\nname = "g"', "grants[1].actions is missing"),
        ('[access]\nhidden = "Diary"', "access.hidden must be a list"),
        (WORK.replace("[[accounts]]", "[accounts]"), "[[accounts]]"),
        ('access = "all"', "access must be a section"),
        ('tools = ["delete_all"]', "tools[1] “delete_all”"),
        ('language = "fr"', "language “fr”"),
        ('timezone = "CST"', "Asia/Shanghai"),
        ('[[accounts]]\nurl = "dav.example.org"', "accounts[1].username (or CALDAV_USERNAME) is missing"),
        (WORK + WORK, "a name of its own"),
        (WORK + "password_command = []", "accounts[1].password_command"),
        ("timezone = “UTC”", "(at line 1, column 12). Look there for curly quotes"),
        ('timezone =\u00a0"UTC"', "no-break space"),
        ('[preferences]\ncalendar = " "', "preferences.calendar is empty"),
        (WORK + r'ca_file = "C:\Users\me\ca.pem"', "Windows path"),
        ('timezone = "上海"'.encode("gbk"), "not saved as UTF-8"),
        (WORK.encode("utf-16"), "not saved as UTF-8"),
    ],
)
def test_a_mistake_in_the_file_is_named(refusal, text, cause):
    message = refusal(text)

    assert cause in message and "config.toml" in message


def test_a_mistake_in_a_variable_names_the_variable(refusal):
    assert "CALWARDEN_TIMEZONE: " in refusal('timezone = "UTC"', CALWARDEN_TIMEZONE="Mars/Olympus")


def test_a_file_that_was_named_has_to_be_there(refusal, tmp_path):
    assert "gone.toml" in refusal(CALWARDEN_CONFIG=str(tmp_path / "gone.toml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{WORK}password = "{SECRET}"', "passwords stay out of this file"),
        (f"{WORK}password = {SECRET}", "line 5"),
        (f'{WORK}password_env = "{SECRET}"', "the name of a variable"),
        (f'{WORK}password_command = ["echo", "{SECRET}", 1]', "password_command"),
        (f'{WORK}email = "{SECRET}"', "mail address"),
        (WORK.replace("https://", f"https://me:{SECRET}@"), "take the password out of the address"),
        (WORK.replace("https://", f"me:{SECRET}@"), "take the password out of the address"),
        (WORK.replace("https://", f"https://me:{SECRET}/#@"), "give an address such as"),
        (WORK.replace("https://", f"https://me:[{SECRET}]@"), "give an address such as"),
    ],
)
def test_no_message_repeats_a_secret(refusal, text, cause):
    message = refusal(text)

    assert cause in message and SECRET not in message


@pytest.mark.parametrize("tag", ["zh", "zh-CN", "ZH_tw", "zh-Hans-CN", "中文", "Chinese"])
def test_chinese_may_be_named_in_the_usual_ways(load, tag):
    assert load(f'language = "{tag}"').language == load(CALWARDEN_LANGUAGE=tag).language == "zh"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_CN:en"}, "zh"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "CALWARDEN_LANGUAGE": "en-GB"}, "en"),
    ],
)
def test_the_language_is_the_machines_unless_it_is_set(load, variables, expected):
    assert load(**variables).language == expected


def test_on_macos_the_language_comes_from_the_users_preferences(load, tmp_path):
    file = tmp_path / "Library/Preferences/.GlobalPreferences.plist"
    file.parent.mkdir(parents=True)
    with mock.patch.object(sys, "platform", "darwin"):
        assert load("").language == "en"
        file.write_bytes(plistlib.dumps({"AppleLanguages": ["zh-Hans-CN", "en"]}, fmt=plistlib.FMT_BINARY))
        assert load("").language == "zh"


@pytest.mark.parametrize(("identifier", "expected"), [(0x0804, "zh"), (0x0404, "zh"), (0x0409, "en")])
def test_on_windows_the_language_is_that_of_the_display(load, identifier, expected):
    with mock.patch("ctypes.windll", create=True) as windll, mock.patch.object(sys, "platform", "win32"):
        windll.kernel32.GetUserDefaultUILanguage.return_value = identifier
        assert load("").language == expected


def test_a_mistake_is_told_in_the_files_own_language(refusal):
    assert "无法识别配置项 qqq" in refusal('language = "zh-CN"\nqqq = 1')
    assert i18n.language.get() == "en"
