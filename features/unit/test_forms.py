import pytest

from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.forms import fill, read_form

PROPERTIES = {
    "name": {"type": "string", "title": "Name", "minLength": 2},
    "ratio": {"type": "number", "maximum": 1},
    "count": {"type": "integer"},
    "sure": {"type": "boolean", "default": True},
    "size": {"type": "string", "enum": ["S", "L"]},
    "tags": {"type": "array", "maxItems": 2, "items": {"enum": ["a", "b", "c"]}},
}
FORM = read_form({"requestedSchema": {"properties": PROPERTIES, "required": ["name"]}})


def test_answers_have_the_schemas_types_and_blank_ones_are_left_out():
    _, content = fill(FORM, {"f0": "Al", "f1": "0.5", "f2": " ", "f3": "false", "f5.0": "a", "f5.2": "c"})
    assert content == {"name": "Al", "ratio": 0.5, "sure": False, "tags": ["a", "c"]}


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"f0": ""}, "Name needs an answer"),
        ({"f0": "A"}, "Name must be at least 2 characters"),
        ({"f1": "nan"}, "ratio must be a number"),
        ({"f2": "1.5"}, "count must be a whole number"),
        ({"f4": "M"}, "size must be one of the choices"),
        ({"f5.0": "a", "f5.1": "b", "f5.2": "c"}, "tags must be at most 2 choices"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused_with_the_reason(typed, said):
    with pytest.raises(Refusal, match=said):
        fill(FORM, {"f0": "Al"} | typed)
