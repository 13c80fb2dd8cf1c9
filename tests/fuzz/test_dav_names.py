"""ETags and addresses, as servers may spell them. Nothing here sends a request."""

import re
from urllib.parse import quote

import httpx2
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.account.errors import AccountError
from adapters.dav import urls
from adapters.dav.connection import Connection
from adapters.dav.credentials import Password
from adapters.dav.etags import strong
from adapters.dav.multistatus import path_of

QUARTER = settings(max_examples=settings.default.max_examples // 4)
HOME = "https://dav.example.localhost/me/"


def made_of(*parts):
    return st.lists(st.sampled_from(parts), max_size=8).map("".join)


@QUARTER
@given(made_of('"a"', '"b,c"', '"', "a", ",", ", ", "*", "W/", "-gzip", "\n", "é"))
def test_an_etag_for_a_write_names_one_version(sent):
    if etag := strong(sent):
        conditions = re.findall(r'(?:"[^"]*"|[^,])+|,', etag)
        assert conditions == [etag] and etag not in ("*", ",")
        assert etag.isascii() and etag.isprintable() and not etag.startswith("W/")
        assert etag in (sent, sent.removesuffix('-gzip"') + '"')


@QUARTER
@given(
    st.text("a@+ %#?/;é周", min_size=1), st.text("@+;é周"), st.sampled_from(["", "/me/", HOME]), st.booleans()
)
def test_every_spelling_of_a_name_gives_one_address(name, unescaped, start, lower):
    href = "".join(each if each in unescaped else quote(each, safe="") for each in name) + ".ics"
    href = re.sub("%..", lambda escape: escape[0].lower(), href) if lower else href
    assert path_of(HOME, start + href) == f"/me/{quote(name, safe='')}.ics"


hosts = ["dav.example.localhost", "other.localhost", ".example.localhost", "127.0.0.1", "[::1]"]
marks = ["/", "//", "\\", "@", ":", ":443", "#", "?", "..", "%2e", "%40", " ", "\t", "\n", "。", "＠", "["]


@QUARTER
@given(st.sampled_from(["", "//", "https://", "http://", "HTTPS://"]), made_of(*hosts, *hosts, *marks))
def test_an_address_that_is_accepted_is_on_the_accounts_site_as_the_http_library_reads_it(start, rest):
    try:
        url = Connection(HOME, Password("", "")).resolve(HOME, start + rest)
        target = httpx2.URL(url)
    except (AccountError, httpx2.InvalidURL):  # the transport reports the second as a failure
        return
    assert (target.scheme, target.userinfo) == ("https", b"")
    assert target.host.rstrip(".").endswith(".example.localhost")
    assert urls.canonical(url) == url
