"""What hosted providers are reported to do, as presets for a proxy: `QUIRKS[name](proxy)`.

Apply one before reading `proxy.url`, and pass on `proxy.ca_file` if it is set.
"""

import re
from dataclasses import replace
from xml.etree import ElementTree

from tests.support.proxy import WRITES, Response

EMPTY = b'<multistatus xmlns="DAV:"/>'


def home_on_another_host(proxy, host="p12-caldav.example.localhost"):
    """iCloud. The first host knows the principal and nothing below it."""
    proxy.secure(also=[host])

    def action(request, forward):
        if request.headers["host"].startswith(host):
            return forward(request)
        if request.method != "PROPFIND" or request.headers.get("depth") != "0":
            return Response(404)
        response = forward(request)
        elsewhere = f"https://{host}:{proxy.port}/".encode()
        response.body = re.sub(rb"(-home-set[^<]*<[\w:]*href[^>]*>)/", rb"\1" + elsewhere, response.body)
        return response

    proxy.rule(action, times=None)


def _alter_etag_header(proxy, alter):
    def change(response):
        if "etag" in response.headers:
            response.headers["etag"] = alter(response.headers["etag"])

    proxy.edit(change, times=None)


def weak_etags(proxy):
    """nginx, when it compresses."""
    _alter_etag_header(proxy, lambda etag: f"W/{etag}")


def suffixed_etags(proxy):
    """Apache, when it compresses."""
    _alter_etag_header(proxy, lambda etag: etag[:-1] + '-gzip"')


def conditions_ignored(proxy, recognisable=True):
    """SOGo, Zimbra and Posteo. It is under Posteo's name that a client can recognise it."""
    if recognisable:
        proxy.host = "posteo.localhost"

    def action(request, forward):
        headers = {name: value for name, value in request.headers.items() if not name.startswith("if-")}
        return forward(replace(request, headers=headers))

    proxy.rule(action, WRITES, times=None)


def long_results_cut(proxy, limit=3):
    """Stalwart. A report stops at `limit` objects with a 507, and a sync goes on from a token of its own."""
    pages = {}

    def action(request, forward):
        resumed = re.search(rb"urn:page:\d+", request.body)
        if resumed:
            root = ElementTree.fromstring(pages[resumed[0].decode()])
        else:
            response = forward(request)
            if response.status != 207:
                return response
            root = ElementTree.fromstring(response.body)
        entries = root.findall("{DAV:}response")
        if len(entries) > limit:
            token = root.find("{DAV:}sync-token")
            root[:] = entries[limit:] + ([] if token is None else [token])
            mark = f"urn:page:{len(pages)}"
            pages[mark] = ElementTree.tostring(root)
            cut = (
                f'<response xmlns="DAV:"><href>{request.path}</href>'
                "<status>HTTP/1.1 507 Insufficient Storage</status></response>"
            )
            root[:] = [*entries[:limit], ElementTree.fromstring(cut)]
            if token is not None:
                ElementTree.SubElement(root, "{DAV:}sync-token").text = mark
        return Response(207, ElementTree.tostring(root), {"content-type": "application/xml"})

    proxy.rule(action, "REPORT", times=None)


def empty_queries(proxy):
    """Feishu and Lark. Only PROPFIND and multiget tell the truth."""
    proxy.answer(403, "GET", times=None)
    for report in (b"calendar-query", b"sync-collection"):
        proxy.answer(207, "REPORT", body=EMPTY, containing=report, times=None)


def no_sync(proxy):
    """Yahoo. There is no sync report, and here no token or ctag either."""
    proxy.answer(501, "REPORT", containing=b"sync-collection", times=None)
    for name in (b"sync-token", b"getctag", b"getlastmodified"):
        proxy.rewrite_request(name, b"x-unknown", "PROPFIND", times=None)


def no_challenge(proxy):
    """Yahoo. A 401 does not say how to sign in."""
    proxy.edit(lambda response: response.headers.pop("www-authenticate", None), times=None)


QUIRKS = {
    quirk.__name__: quirk
    for quirk in (
        home_on_another_host,
        weak_etags,
        suffixed_etags,
        conditions_ignored,
        long_results_cut,
        empty_queries,
        no_sync,
        no_challenge,
    )
}
