"""Where a person types their CalDAV password: to open their pages, or to connect a client."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from urllib.parse import quote

from pydantic import AnyUrl, TypeAdapter, ValidationError
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from adapters.dav import urls
from adapters.dav.replies import Undelivered
from adapters.ledger.credentials import Token
from guards.model.i18n import language, say
from guards.model.results import Failed
from guards.model.text import one_line
from server.config.settings import Address
from server.hosted.auth import clients, cookie
from server.hosted.auth.provider import Provider
from server.hosted.core import allowlist, login_throttle, paths
from server.hosted.core.deployment import Deployment, Login, new_secret
from server.hosted.core.layout import form_page, notice, outdated_form, owner_mark, speak_as_the_browser
from server.hosted.core.parsing import plain
from server.hosted.core.user_settings import READING_TOOLS, UserSettings
from server.runtime.context import now

COOKIE_LASTS = timedelta(days=14)

_LONGEST = 1000  # characters of a name or a password


@dataclass(frozen=True)
class _Fault:
    message: str
    status: int


_NO_FAULT = _Fault("", 200)


@dataclass(frozen=True)
class LoginPages:
    site: Deployment

    def form(self, request: Request) -> Response:
        """Shown at the address that was asked for and posted there, so nothing says where to go next."""
        signed_out = _Fault(say("Nothing was done, since you are not signed in."), 403)
        return self._form("sign_in", FormData(), signed_out if request.method == "POST" else _NO_FAULT)

    async def sign_in(self, request: Request, form: FormData) -> Response:
        login = await self._check(request, form)
        if isinstance(login, _Fault):
            return self._form("sign_in", form, login)
        return await self._admit(request, form, login, quote(request.url.path))

    async def connect(self, request: Request) -> Response:
        """Every client is asked for anew, with the password. A cookie connects nothing."""
        speak_as_the_browser(self.site, request)
        provider = Provider(self.site, request.state.origin)
        wish = provider.wish(request.query_params.get("request", ""))
        if wish is None:
            return notice(say("This request has expired. Start connecting again in your client."), 400)
        form = await request.form(max_files=0)
        read_only, approves = form.get("rights") == "read", "approves" in form
        page = partial(
            self._form,
            "connect",
            form,
            client=wish.client_name,
            destination=_destination(wish.redirect_uri),
            read_only=read_only,
            approves=approves,
        )
        if request.method != "POST":
            return page(_NO_FAULT)
        if "cancel" in form:
            return RedirectResponse(provider.answer(wish, error="access_denied"), 303)
        login = await self._check(request, form)
        if isinstance(login, _Fault):
            return page(login)
        tools = READING_TOOLS if read_only else None
        back = await provider.grant(wish, login, tools, approves=approves and not read_only)
        return await self._admit(request, form, login, back)

    async def sign_out(self, request: Request) -> Response:
        """A page that someone else left open does not sign out whoever has come since."""
        owner = (await request.form(max_files=0)).get("owner")
        held = await self.site.sign_ins.find("cookie", cookie.of(request), now())
        if held and owner not in (None, owner_mark(held.sign_in)):
            speak_as_the_browser(self.site, request)
            return outdated_form(None)
        await self._end_cookie(request)
        reply = RedirectResponse(paths.PLANS, 303)
        cookie.put(request, reply, "", timedelta(0))
        return reply

    def _form(self, template: str, typed: FormData, fault: _Fault, **values: object) -> Response:
        values |= {
            "username": _username(typed),
            "email": _email(typed),
            "server": urls.host(self.site.server),
        }
        reply = form_page(template, None, fault.status, fault=fault.message, **values)
        if fault.status == 429:
            reply.headers.update(login_throttle.retry_after())
        return reply

    async def _check(self, request: Request, form: FormData) -> Login | _Fault:
        username, password = _username(form), str(form.get("password", ""))
        if fault := self._fault_at_sight(username, password, _email(form)):
            return fault
        attempt = await login_throttle.guess(self.site.notes, request, username)
        if not await attempt.is_allowed():
            return _Fault(say("Too many failed sign-ins. Try again in 15 minutes."), 429)
        wrong = _Fault(
            say("That user name and password cannot sign in here. Your server may need an app password."), 403
        )
        if not (_can_be_sent(username, password) and allowlist.welcomes(self.site.settings, username)):
            return wrong
        try:
            login = await self.site.log_in(username, password)
        except Failed as failure:
            if failure.reason == "auth_failed":
                return wrong
            if isinstance(failure, Undelivered):
                await attempt.forgive()
            return _Fault(failure.result.message, 502)
        await attempt.forgive()
        await login_throttle.remember(self.site.notes, request, username)
        return login

    def _fault_at_sight(self, username: str, password: str, email: str) -> _Fault | None:
        if allowlist.welcomes_nobody(self.site.settings):
            return _Fault(say("Nobody can sign in here until the operator lists them in hosting.users."), 403)
        if not (username and password):  # LDAP takes an empty password as an anonymous sign-in
            return _Fault(say("Enter your user name and your password."), 400)
        if email and not _is_address(email):
            cause = say("give one mail address, such as me@example.org")
            return _Fault(say("Mail address: {cause}", cause=cause), 400)
        return None

    async def _admit(self, request: Request, form: FormData, login: Login, onward: str) -> Response:
        await self._end_cookie(request)
        await self.site.choose(login.user, partial(self._learnt, login, form))
        sign_in = self.site.new_sign_in(login, "browser", "", lasts=COOKIE_LASTS)
        token = Token("cookie", new_secret(), sign_in.expires_at)
        await self.site.sign_ins.add(sign_in, token)
        reply = RedirectResponse(onward, 303, {"Cache-Control": "no-store"})
        cookie.put(request, reply, token.secret, COOKIE_LASTS)
        return reply

    def _learnt(self, login: Login, form: FormData, before: UserSettings) -> UserSettings | None:
        """The person's choices, with their gaps filled from the sign-in form. None if it fills none.

        Where nobody has chosen, the browser's zone and language suit a person better than the server's.
        """
        choices, chosen = before, before.model_fields_set | self.site.settings.model_fields_set
        browsers = {"language": language.get(), "timezone": str(form.get("zone", ""))[:_LONGEST]}
        learnt = {name: value for name, value in browsers.items() if value and name not in chosen}
        if _email(form) and not (login.has_address or before.email):
            learnt["email"] = _email(form)
        for name, value in learnt.items():
            with suppress(ValidationError):  # a zone that only the browser knows
                choices = UserSettings(**choices.model_dump(exclude_unset=True) | {name: value})
        return None if choices is before else choices

    async def _end_cookie(self, request: Request) -> None:
        if held := await self.site.sign_ins.find("cookie", cookie.of(request), now()):
            await self.site.sign_ins.end(held.sign_in.id, None)


def _username(form: FormData) -> str:
    return str(form.get("username", "")).strip()


def _email(form: FormData) -> str:
    return plain(form, "email") or ""


def _is_address(text: str) -> bool:
    try:
        TypeAdapter(Address).validate_python(text)
    except ValidationError:
        return False
    return True


def _can_be_sent(username: str, password: str) -> bool:
    """In Basic authentication, a colon would end the name (RFC 7617, 2)."""
    return ":" not in username and one_line(username) == username and len(username + password) <= _LONGEST


def _destination(uri: AnyUrl) -> str:
    if clients.is_on_this_computer(uri):
        return say("a program on this computer ({address})", address=f"{uri.host}:{uri.port}")
    if uri.scheme == "https":
        return uri.host or ""  # in ASCII, so that no look-alike letter hides in it
    return say("the app that opens {scheme} links", scheme=f"{uri.scheme}:")
