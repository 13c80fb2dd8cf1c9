"""The index leaves out nobody whom a name could mean, and spares the comparison with nearly everyone."""

from random import Random
from unittest import mock

from benchmarks.every_tool.account import Sample
from guards.model.events import Contact
from guards.model.results import Questions
from guards.resolve import names, people
from guards.resolve.name_index import NameIndex
from tests.guards.resolve.test_names import BOOK, book


def everyone(index, _):
    return set(index.people)


def test_a_name_finds_the_same_as_when_it_is_compared_with_everyone():
    chance, contacts = Random(3), [*BOOK, Contact("", "kim.lee@example.org", "invitation")]
    contacts += book("Alex 王", "王伟 David", "Alex J Wang", "Amy Li (李娜)")
    seeds = [contact.name or "kim lee" for contact in contacts]
    seeds += ["lin wanzhou", "wang zhiming", "高晓峰", "李娜", "林晚州", "lao wang", "bob", "r.hale"]
    seeds += ["Alex Wang", "David Wang", "Wei David", "Amy Li Na", "王 Alex"]

    def mangled(name):
        cut, words = chance.randrange(len(name)), name.split()
        titles = ["小" + name[0], name[0] + "总", name[-1] + "哥", "阿" + name[-1]]
        slips = [name[:cut], name[cut:], name[:cut] + name[cut + 1 :], name[:cut] + "a" + name[cut:]]
        return [name, *titles, *slips, "".join(words[::-1]), f"{words[0]} {words[-1][0]}", f"x{name}ing"]

    queries = [query for seed in seeds for query in mangled(seed)]
    narrowed = list(map(names.Book(contacts).match, queries))
    with mock.patch.multiple(NameIndex, holding=everyone, near=everyone, mistyped=everyone):
        assert narrowed == list(map(names.Book(contacts).match, queries))


def test_many_names_are_each_compared_with_few():
    known = Sample(2000, 1).names()
    wanted, asked = known[:100] + [f"{name}q" for name in known[101:150:5]], Questions()
    with mock.patch.object(names, "_fit", wraps=names._fit) as compared:
        found = people.resolve(wanted, book(*known), "attendees", asked, complete=True)
    assert [person.name for person in found] == known[:100]
    assert compared.call_count < 20 * len(wanted)
