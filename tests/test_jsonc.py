import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jolli_server import jsonc
from jolli_server.errors import BadInput
from jolli_server.jsonc_edit import append, remove, set_value

GAPS = st.lists(
    st.sampled_from(["", " ", "\t", "\n", "\r\n", "\n  ", '// "note", } \n', "//\r\n", "/* note, ] // */", "/*\n*/"]),
    max_size=2,
).map("".join)
WORDS = st.sampled_from(["a", "b", "é日本", "http://x/*y*/", '",}', "\\", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def files(draw):
    """A file in any layout, its value, and the keys that lead to one of its containers."""
    containers = []

    def write(value, keys):
        if not isinstance(value, dict | list):
            return json.dumps(value)
        containers.append(keys)
        if isinstance(value, dict):
            ends, parts = "{}", [f"{json.dumps(k)}:{draw(GAPS)}{write(v, [*keys, k])}" for k, v in value.items()]
        else:
            ends, parts = "[]", [write(item, [*keys, index]) for index, item in enumerate(value)]
        body = ",".join(draw(GAPS) + part + draw(GAPS) for part in parts)
        return ends[0] + body + "," * bool(parts and draw(st.booleans())) + draw(GAPS) + ends[1]

    value = draw(st.dictionaries(WORDS, VALUES, max_size=3))
    text = draw(st.sampled_from(["", "\ufeff"])) + draw(GAPS) + write(value, []) + draw(GAPS)
    return text, value, draw(st.sampled_from(containers))


def at(value, keys):
    return at(value[keys[0]], keys[1:]) if keys else value


@settings(max_examples=200)
@given(files(), VALUES)
def test_adding_then_removing_gives_back_the_same_bytes(file, new):
    text, value, keys = file
    inner = at(value, keys)
    if isinstance(inner, dict):
        key, edited = "new", set_value(text, [*keys, "new"], new)
        inner[key] = new
    else:
        key, edited = len(inner), append(text, keys, new)
        inner.append(new)
    assert json.dumps(jsonc.parse(edited)) == json.dumps(value)
    assert remove(edited, [*keys, key]) == text


@settings(max_examples=200)
@given(files(), VALUES)
def test_any_member_can_be_replaced_or_removed(file, new):
    text, value, keys = file
    for key in list(at(value, keys)) if isinstance(at(value, keys), dict) else range(len(at(value, keys))):
        expected = jsonc.parse(text)
        at(expected, keys)[key] = new
        assert jsonc.parse(set_value(text, [*keys, key], new)) == expected
        del at(expected, keys)[key]
        assert jsonc.parse(remove(text, [*keys, key])) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ("// mine", '// mine\n{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ('{"x": 0}', '{"x": 0, "a": {"b": 1}}'),
        ('{"a": null}', '{"a": {"b": 1}}'),
        ('{"a": {"b": 5, "b": 6}}', '{"a": {"b": 5, "b": 1}}'),
        ('{\n    "a": {}\n}', '{\n    "a": {\n        "b": 1\n    }\n}'),
        ('\ufeff{\r\n\t"x": 0 // x\r\n}', '\ufeff{\r\n\t"x": 0, // x\r\n\t"a": {\r\n\t\t"b": 1\r\n\t}\r\n}'),
    ],
)
def test_a_new_value_follows_the_layout_of_the_file(before, after):
    assert set_value(before, ["a", "b"], 1) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": 1, "b": 2, "a": 3}', '{"b": 2}'),
        ('{\n  // one\n  "a": 1, // two\n  "b": 2\n}', '{\n  // one\n  // two\n  "b": 2\n}'),
        ('{\n  "a": 1,\n  "b": 2\n}', '{\n  "b": 2\n}'),
        ('{"b": 2 // two\n,"a": 1}', '{"b": 2 // two\n}'),
        ("// empty", "// empty"),
    ],
)
def test_removing_keeps_comments_and_leaves_no_duplicate(before, after):
    assert remove(before, ["a"]) == after


def test_a_new_value_never_lands_in_a_comment_that_a_carriage_return_ends():
    assert jsonc.parse(set_value('{"x": 0 // c\r}', ["a"], 1)) == {"x": 0, "a": 1}


def test_append_makes_a_missing_list():
    assert append('{"x": 0}', ["hooks", "Stop"], 1) == '{"x": 0, "hooks": {"Stop": [1]}}'


@pytest.mark.parametrize(
    "text", ['{"a": 5}', '{"a": []}', '{"a": {"b": {}}}', "[]", "{,}", '{"a": ', "{} /* open", "\xa0"]
)
def test_what_does_not_fit_is_refused(text):
    with pytest.raises(BadInput):
        append(text, ["a", "b"], 1)


@pytest.mark.parametrize("piece", ["/* ", '\\"', "[", '"\\'])
def test_a_long_damaged_file_is_refused(piece):
    with pytest.raises(BadInput):
        jsonc.parse(piece * 300_000)
