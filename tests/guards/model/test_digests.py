"""A digest that is made in pieces equals the one that released versions made at once."""

import hashlib

import pytest

from guards.model.digests import sha256_of


@pytest.mark.parametrize("text", ["", "Lunch", "周会 Grüße 🎉" * 30_001], ids=["empty", "short", "long"])
def test_it_is_the_digest_of_the_joined_text(text):
    assert sha256_of("me p1 ", text) == hashlib.sha256(f"me p1 {text}".encode()).hexdigest()
