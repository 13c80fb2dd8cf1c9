"""Ways to alter a server's reply. Each takes a proxy Response, which it changes, and a Random.

RESPELLINGS keep its meaning. BREAKS can be seen by whoever reads with care. OMISSIONS take away a part of
what is said of one resource. LIES may leave a sound reply that says something else.
"""

import copy
import re
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tests.support.proxy import PAGE

DAV, OTHER = "{DAV:}", "{urn:example:other}"
_DATA = ("calendar-data", "address-data")


def _on_tree(change):
    """Leaves alone a reply that is not XML, or that has no element of the kind that `change` picks."""

    def damage(response, random):
        try:
            root = ElementTree.fromstring(response.body)
            change(root, random)
        except (ElementTree.ParseError, LookupError, ValueError):
            return
        response.body = ElementTree.tostring(root, encoding="unicode").replace("\r", "&#13;").encode()

    damage.__qualname__ = damage.__name__ = change.__name__
    return damage


def _name(element):
    return element.tag.rpartition("}")[2]


def _pick(root, random, *names, within=()):
    """A parent and its child, by their names without the namespace."""
    pairs = [(parent, child) for parent in root.iter() for child in parent]
    pairs = [
        (p, c) for p, c in pairs if (not names or _name(c) in names) and (not within or _name(p) in within)
    ]
    return random.choice(pairs)


@_on_tree
def shuffled(root, random):
    for element in root.iter():
        if _name(element) in ("multistatus", "response", "propstat", "prop", "resourcetype"):
            element[:] = random.sample(list(element), len(element))


@_on_tree
def extended(root, random):
    """RFC 4918, 17."""
    for element in [each for each in root.iter() if len(each) and _name(each) != "recipient"]:
        element.set(OTHER + "note", "1")
        SubElement(element, OTHER + "extra").text = "404"


@_on_tree
def one_propstat_each(root, random):
    for response in root.iter(DAV + "response"):
        for propstat in response.findall(DAV + "propstat"):
            response.remove(propstat)
            for prop in propstat.iterfind(f"{DAV}prop/*"):
                single = SubElement(response, DAV + "propstat")
                SubElement(single, DAV + "prop").append(prop)
                single.extend(propstat.findall(DAV + "status"))


@_on_tree
def other_reason_phrases(root, random):
    for status in root.iter(DAV + "status"):
        status.text = status.text[:12] + random.choice(["", " Fine", " 没有", " Error 500"])


@_on_tree
def other_escapes_in_addresses(root, random):
    for href in root.iterfind(f"{DAV}response/{DAV}href"):
        lower = re.sub("%..", lambda escape: escape[0].lower(), href.text)
        href.text = random.choice([lower, quote(unquote(href.text), safe="/@+"), unquote(href.text)])


def rewritten(response, random):
    """The same tree with other prefixes, white space, escapes, remarks and encoding. It has to come last."""
    try:
        root = ElementTree.fromstring(response.body)
    except ElementTree.ParseError:
        return
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "iso-8859-1", "us-ascii"])
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    response.body = (declaration + _written(root, random)).encode(encoding, "xmlcharrefreplace")


def _written(element, random):
    def remark():
        return random.choice(["", "", "", "<!-- <href>/</href> -->", "<?note 500?>"])

    def text(part):
        if part.isascii() and "\r" not in part and "]" not in part and random.random() < 0.3:
            return f"<![CDATA[{part}]]>"
        return re.sub(r'[<>&"\r]', lambda found: f"&#{ord(found[0])};", part)

    namespace, _, name = element.tag[1:].partition("}")
    prefix = random.choice(["", "d", "C", "lp1"])
    name, declared = (f"{prefix}:{name}", f"xmlns:{prefix}") if prefix else (name, "xmlns")
    attributes = "".join(f" {key}='{value}'" for key, value in element.items() if "{" not in key)
    space, whole = random.choice(["", "\n  ", "\r\n\t"]), element.text or ""
    cut = random.randint(0, len(whole))
    content = "".join(space + remark() + _written(child, random) for child in element)
    content = content or space + text(whole[:cut]) + remark() + text(whole[cut:])
    return f'<{name} {declared}="{namespace}"{attributes}>{content}{space}</{name}>'


def cut_short(response, random):
    response.body = response.body[: random.randrange(len(response.body.rstrip()) or 1)]


def not_xml(response, random):
    if response.body.startswith(b"<"):
        place = random.randrange(len(response.body))
        noise = random.choice([b"\x00", b"\xff", b"\x0b", b"\xed\xa0\x80"])
        response.body = response.body[:place] + noise + response.body[place:]


def another_body(response, random):
    php = b"<br /><b>Warning</b>: out of memory<br />"
    response.body = random.choice([b"", PAGE, php, b"{}", b'<error xmlns="DAV:"/>', b"<a>" * 5000])


def failed_request(response, random):
    response.status = random.choice([302, 401, 429, 500, 502, 503, 507])


def another_encoding(response, random):
    """Under which the bytes make no sense."""
    if response.body.startswith(b"<"):
        name = random.choice([b"utf-16", b"utf-32", b"ebcdic-cp-us", b"none", b""])
        response.body = b'<?xml version="1.0" encoding="%s"?>' % name + re.sub(
            rb"^<\?.*?>", b"", response.body
        )


def with_an_entity(response, random):
    if texts := list(re.finditer(rb">([^<>&\s][^<>&]*)<", body := re.sub(rb"^<\?.*?>", b"", response.body))):
        text = random.choice(texts)
        doctype = b'<!DOCTYPE a [<!ENTITY e "%s">]>' % text[1].replace(b'"', b"&#34;").replace(b"%", b"&#37;")
        response.body = doctype + body[: text.start(1)] + b"&e;" + body[text.end(1) :]


@_on_tree
def failed_part(root, random):
    _, status = _pick(root, random, "status", "request-status")
    status.text = random.choice(["HTTP/1.1 500 Error", "HTTP/1.1 503", "HTTP/1.1 507 Full", "OK", "", "٢٠٠"])


@_on_tree
def failed_property(root, random):
    response = _pick(root, random, "response")[1]
    holder, prop = _pick(response, random, within=["prop"])
    holder.remove(prop)
    propstat = SubElement(response, DAV + "propstat")
    SubElement(SubElement(propstat, DAV + "prop"), prop.tag)
    SubElement(propstat, DAV + "status").text = "HTTP/1.1 500 Error"


@_on_tree
def misplaced_resource(root, random):
    response = _pick(root, random, "response")[1]
    root.remove(response)
    random.choice([SubElement(root, OTHER + "wrapper"), *root.findall(DAV + "response")]).append(response)


@_on_tree
def resource_in_another_namespace(root, random):
    element = random.choice([root, _pick(root, random, "response")[1]])
    element.tag = random.choice(["", "{DAV}", "{dav:}"]) + _name(element)


@_on_tree
def without_an_address(root, random):
    response, href = _pick(root, random, "href", within=["response"])
    random.choice([href.clear, lambda: response.remove(href), lambda: SubElement(href, "br")])()


@_on_tree
def said_twice(root, random):
    parent, child = _pick(root, random)
    parent.append(copy.deepcopy(child))


@_on_tree
def object_cut_short(root, random):
    data = _pick(root, random, *_DATA)[1]
    whole = (data.text or "").strip()
    data.text = whole[: random.randrange(len(whole) or 1)]
    if random.random() < 0.3:  # markup that was left unescaped
        SubElement(data, "br").tail = whole.removeprefix(data.text)


@_on_tree
def object_also_gone(root, random):
    response = random.choice(root.findall(f".//{DAV}getetag/../../.."))
    gone = Element(DAV + "response")
    gone.extend(response.findall(DAV + "href"))
    SubElement(random.choice([gone, response]), DAV + "status").text = "HTTP/1.1 404 Not Found"
    if len(gone) > 1:
        root.insert(random.randint(0, len(root)), gone)


@_on_tree
def object_not_found(root, random):
    response = random.choice(root.findall(".//{*}calendar-data/../../.."))
    response[:] = response.findall(DAV + "href")
    SubElement(response, DAV + "status").text = "HTTP/1.1 404 Not Found"


@_on_tree
def part_left_out(root, random):
    parent, part = _pick(root, random, within=["response", "propstat", "prop"])
    random.choice([part.clear, lambda: parent.remove(part)])()


@_on_tree
def part_in_another_namespace(root, random):
    part = _pick(root, random, within=["response", "propstat", "prop", "current-user-privilege-set"])[1]
    part.tag = OTHER + _name(part)


@_on_tree
def anything_left_out(root, random):
    parent, child = _pick(root, random)
    parent.remove(child)


@_on_tree
def anything_moved(root, random):
    parent, child = _pick(root, random)
    parent.remove(child)
    random.choice(list(root.iter())).append(child)


@_on_tree
def another_text(root, random):
    element = random.choice([each for each in root.iter() if each.text and not len(each)])
    old = element.text
    addresses = ["..", "%2e%2e", "a/../../b", "?", "#", "%", "%ff", "//[", "//x.localhost:99999/", "a:b"]
    addresses += [f"http://other.localhost{old}", f"//u:p@other.localhost{old}", old + "/", old + "%2Fx"]
    etags = ["*", '""', '"-gzip"', f"W/{old}", f"{old}, *", f"{old}\nX: y", "周"]
    others = ["HTTP/1.1 404", "HTTP/1.1 200", "data:,1", "Thu, 01 Jan 99999999999999999999 00:00:00 GMT"]
    element.text = random.choice([*addresses, *etags, *others, old[::-1], old * 2])


def another_byte(response, random):
    place = random.randrange(len(response.body) or 1)
    response.body = response.body[:place] + random.randbytes(1) + response.body[place + 1 :]


def another_status(response, random):
    response.status = random.choice([200, 204, 207, 301, 304, 400, 403, 404, 405, 410, 412, 501])
    response.headers["location"] = random.choice(["", "/", "..", "//[", "http://other.localhost/"])


def another_header(response, random):
    name = random.choice(["etag", "date", "server", "dav"])
    response.headers[name] = random.choice(["", "*", '"a", "b"', '"a", *', "W/", "é", "1 Jan 1970 00:00"])


RESPELLINGS = [shuffled, extended, one_propstat_each, other_reason_phrases, other_escapes_in_addresses]
BREAKS = [
    cut_short,
    not_xml,
    another_body,
    failed_request,
    another_encoding,
    with_an_entity,
    failed_part,
    failed_property,
    misplaced_resource,
    resource_in_another_namespace,
    without_an_address,
    said_twice,
    object_cut_short,
    object_also_gone,
    object_not_found,
]
OMISSIONS = [part_left_out, part_in_another_namespace]
LIES = [anything_left_out, anything_moved, another_text, another_byte, another_status, another_header]
