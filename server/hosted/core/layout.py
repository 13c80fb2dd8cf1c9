"""What the hosted pages share: their headers, their menu and their language."""

from starlette.requests import Request
from starlette.responses import Response

from adapters.ledger.credentials import Credential, digest
from guards.model.i18n import language, say
from server.config.settings import language_of
from server.hosted.core import paths
from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.web.page import Menu, document
from server.web.render import content_policy


def menu(visitor: AuthenticatedUser) -> Menu:
    links = {paths.PLANS: say("Plans"), paths.SETTINGS: say("Settings"), paths.CLIENTS: say("Connections")}
    return Menu(links, visitor.sign_in.username)


def owner_mark(sign_in: Credential) -> str:
    """What a form says of whose it is. Tabs share a cookie, so the next person's would post it otherwise."""
    return digest(sign_in.user)


def form_page(
    name: str, visitor: AuthenticatedUser | None, status_code: int = 200, **values: object
) -> Response:
    values["owner"] = visitor and owner_mark(visitor.sign_in)
    reply = document(f"hosted/{name}.html", status_code, home=None, menu=visitor and menu(visitor), **values)
    policy = f"{content_policy('hosted/forms.js', 'hosted/forms.css')}; frame-ancestors 'none'"
    if name == "connect":
        # Browsers hold the redirect to the client against form-action, and a client may wait in the opener.
        del reply.headers["Cross-Origin-Opener-Policy"]
    else:
        policy += "; form-action 'self'"
    reply.headers["Content-Security-Policy"] = policy
    return reply


def notice(message: str, status_code: int, visitor: AuthenticatedUser | None = None) -> Response:
    return form_page("notice", visitor, status_code, message=message)


def outdated_form(visitor: AuthenticatedUser | None) -> Response:
    message = say("Nothing was done: that page was opened by someone else, or too long ago. Open it again.")
    return notice(message, 409, visitor)


def speak_as_the_browser(site: Deployment, request: Request) -> None:
    """For someone who is not known yet, unless the operator has chosen a language."""
    if "language" not in site.settings.model_fields_set:
        wanted = (tag.partition(";")[0] for tag in request.headers.get("accept-language", "").split(","))
        language.set(next(filter(None, map(language_of, wanted)), site.settings.language))
