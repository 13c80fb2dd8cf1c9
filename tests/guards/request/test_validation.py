from guards.request.arguments import PreviewCreate
from guards.request.validation import validate


def test_full_width_digits_are_a_number_and_text_keeps_its_width():
    request, questions = validate(PreviewCreate, {"duration_minutes": "３０", "title": "Ｑ３"})
    questions.ask()
    assert (request.duration_minutes, request.title) == (30, "Ｑ３")
