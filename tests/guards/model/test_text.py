"""Others' text, as it is shown to a person and to the model."""

import pytest

from guards.model.text import brief, fold, one_line, visible

SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "text", ["👩🏽‍💻 ❤️‍🔥 1️⃣", f"Go {SCOTLAND}!", "می\u200cخواهم", "葛\U000e0100城", "评审，第2轮"]
)
def test_characters_that_shape_a_visible_one_stay(text):
    assert visible(text) == one_line(text) == brief(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\U000e0068\U000e0069b", "a�b"),
        ("a\U000e0068b\U000e0069", "a�b�"),
        ("🙂\U000e0158\U000e0159", "🙂�"),
        ("a\u200b\u200c\u200d\u2060b", "a�b"),
        ("a\u3164\uffa0\u3164", "a�"),
        (SCOTLAND + "\U000e0068", "🏴�"),
        ("\ufeffCall \u202a555\u202c re\u00adview\u202e", "Call 555 review"),
    ],
)
def test_what_cannot_be_seen_is_dropped_for_the_model_and_spelt_out_for_the_person(text, shown):
    assert visible(text) == brief(text) == shown
    assert fold(text) == fold(shown)
    assert visible(one_line(text)) == one_line(text) != text


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("“项目”评审", "‘项目’评审"),
        ("a\" b＂ c〞 d’’ e''", "a' b' c’ d’ e'"),
        ("Mum's 5’ walk", "Mum's 5’ walk"),
    ],
)
def test_text_for_a_sentence_has_no_double_quotation_mark(text, quoted):
    assert brief(text) == quoted
