"""The page on which a person sees who can reach their calendar, ends that, and makes tokens."""

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from adapters.ledger.credentials import Credential
from guards.model.i18n import say
from guards.model.results import Blocked
from server.hosted.auth import api_tokens
from server.hosted.core import paths
from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.hosted.core.layout import form_page
from server.hosted.core.user_settings import READING_TOOLS
from server.runtime.context import now
from server.web.plan_view import moment


async def connections_page(site: Deployment, request: Request, visitor: AuthenticatedUser) -> Response:
    form, me, token, fault = await request.form(), visitor.sign_in, "", ""
    if request.method == "POST" and "revoke" in form:
        await site.sign_ins.end(str(form["revoke"]), me.user)
        return RedirectResponse(paths.CLIENTS, 303)
    if request.method == "POST":
        try:
            token = await _create(site, form, me)
        except Blocked as blocked:
            fault = blocked.result.message
    typed = form if fault else FormData()
    others = [each for each in await site.sign_ins.of(me.user, now()) if each.id != me.id]
    return form_page(
        "connections",
        visitor,
        400 if fault else 200,
        lines=[_line(each, visitor) for each in reversed(others)],
        address=request.state.origin + paths.MCP,
        sign_out=paths.SIGN_OUT,
        token=token,
        fault=fault,
        token_name=typed.get("name", ""),
        read_only=typed.get("rights") == "read",
        approves="approves" in typed,
    )


async def _create(site: Deployment, form: FormData, me: Credential) -> str:
    tools = READING_TOOLS if form.get("rights") == "read" else None
    return await api_tokens.create(
        site, me, str(form.get("name", "")), tools, approves="approves" in form and not tools
    )


def _line(found: Credential, visitor: AuthenticatedUser) -> dict[str, object]:
    zone = visitor.service.settings.zone
    since = say("Since {time}", time=moment(found.created_at, zone))
    used = say("Last used {time}", time=moment(found.used_at, zone)) if found.used_at else say("Never used")
    return {
        "id": found.id,
        "name": found.name or say("Another browser"),
        "kind": {"client": say("Client"), "token": say("Token"), "browser": say("Browser")}[found.kind],
        "rights": [] if found.kind == "browser" else api_tokens.rights(found),
        "times": [since, used],
    }
