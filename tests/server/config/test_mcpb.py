"""What a user is told when the bundle's form has changed their password. tests/installed runs the form."""

import os
from unittest import mock

import pytest

from guards.model.results import Failed
from server.config import mcpb
from server.config.settings import Account
from server.runtime.accounts import sign_in

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("arrived", "is_blamed"), [("Pa$word", True), ("Password", False)])
async def test_a_refused_password_with_a_dollar_sign_names_the_form(account, arrived, is_blamed):
    login = Account(url=account.url, username=account.username, password_env="CALDAV_PASSWORD")
    with mock.patch.dict(os.environ, {mcpb.FORM_VARIABLE: f"<form>{arrived}</form>"}):
        mcpb.restore_password()
        with pytest.raises(Failed) as failure:
            await sign_in(login, 20)
        assert (os.environ["CALDAV_PASSWORD"], os.environ[mcpb.FORM_VARIABLE]) == (arrived, "")

    assert failure.value.reason == "auth_failed"
    assert ("dollar signs twice" in failure.value.result.message) == is_blamed
