"""A card gives the same person however it is written, and whatever else in it is broken."""

import quopri
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.mirror.vcard import read_card

HALF = settings(max_examples=settings.default.max_examples // 2)

names = st.text("ab É林小明,;:=\\\"'😀", min_size=1, max_size=40).map(str.strip).filter(bool)
emails = st.lists(st.sampled_from(["a@x.test", "b+c@x.test", "林@例.test"]), unique=True)
odd_lines = st.sampled_from(
    [
        "PHOTO;ENCODING=b;TYPE=JPEG:abc",
        "NOTE;ENCODING=QUOTED-PRINTABLE;CHARSET=none:=E5",
        "NOTE;QUOTED-PRINTABLE:one=\nFN:two",
        "the rest of a note",
        'X-LABEL;A="open:1',
        "BDAY:--0230",
        "ADR:;;\\",
        "PROFILE:other",
        "KEY;ENCODING=b:YQ==",
        "",
    ]
)
randoms = st.randoms(use_true_random=True)


def card(name, addresses, others, random):
    def folded(line):
        place = random.randrange(1, len(line))
        return random.choice([line, f"{line[:place]}\n {line[place:]}", f"{line[:place]}\n\t{line[place:]}"])

    text = re.sub(r"[\\,;]", r"\\\g<0>", name)
    printable = quopri.encodestring(text.encode(), quotetabs=True).decode()
    lines = [random.choice([folded(f"FN:{text}"), f"fn:{text}", f"FN;ENCODING=QUOTED-PRINTABLE:{printable}"])]
    for address in addresses:
        head = random.choice(["EMAIL", "item1.EMAIL;type=INTERNET", "email;WORK", 'EMAIL;TYPE="a:b"'])
        lines.append(folded(f"{head}:{random.choice([address, address.upper(), f'mailto:{address}'])}"))
    for line in others:
        lines.insert(random.randint(0, len(lines)), line)
    lines = ["BEGIN:VCARD", f"VERSION:{random.choice(['2.1', '3.0', '4.0'])}", *lines, "END:VCARD"]
    whole = "\n".join(lines) + random.choice(["", "\n"])
    return whole.replace("\n", random.choice(["\n", "\r\n"])).encode(random.choice(["utf-8", "utf-8-sig"]))


@HALF
@given(names, emails, st.lists(odd_lines, max_size=3), randoms)
def test_a_person_is_read_whatever_else_the_card_holds(name, addresses, others, random):
    found = read_card(card(name, addresses, others, random))
    assert [(each.name, each.email) for each in found] == [(name, email) for email in addresses or [""]]


@HALF
@given(names, emails, st.lists(st.binary(max_size=3), max_size=4), randoms)
def test_a_damaged_card_gives_no_more_than_one_person_in_text_that_can_be_stored(
    name, addresses, noise, random
):
    data = card(name, addresses, [], random)
    for stray in noise:
        place = random.randrange(len(data))
        data = data[:place] + stray + data[place + random.randint(0, 3) :]
    found = read_card(data)
    assert len({each.name.encode() for each in found}) <= 1
    assert len({each.email.encode() for each in found}) == len(found) <= max(len(addresses), 1)
