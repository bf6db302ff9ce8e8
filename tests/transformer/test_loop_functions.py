"""Every function of every language gives in the Python loop what it gives in SQL."""

import pyarrow as pa
import pytest
from evaluating import Bad
from language_examples import EXTREMES, changed_examples, outcomes

from headrace.engines.python.loop import Assignment, Loop
from headrace.engines.python.patterns import compiled
from headrace.expressions import build
from headrace.expressions.conversion import to_text
from headrace.expressions.failures import Splitter
from headrace.expressions.tree import Column, Literal, columns_in, walk


def in_the_loop(tree):
    splitter, tree = Splitter(), build.shared(tree)
    value, failure = to_text(splitter.value(tree)), splitter.failure(tree)
    now, before = Column(value.type, "now"), Column(value.type, "before")
    step = Assignment(now, before, build.null(value.type), value, failure and failure.condition)
    texts, failed, _ = Loop(columns_in([tree]), [step]).start()([pa.array([0])])
    return texts[0].as_py() if failed[0].as_py() is None else Bad()


def is_comparable(tree):
    is_random = any(getattr(node, "primitive", "").startswith("random") for node in walk([tree]))
    return columns_in([tree]) and not is_random and not tree.type.is_unknown


def extreme(text, number):
    return lambda value: Literal(*(number if value.type.is_number else text))


CHANGES = [
    pytest.param(lambda value: value, id="examples"),
    pytest.param(lambda value: build.null(value.type), id="nulls", marks=pytest.mark.full),
    *(pytest.param(extreme(*pair), id="extremes", marks=pytest.mark.full) for pair in EXTREMES),
]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("language", ["snowflake", "datastage", "informatica"])
def test_the_loop_agrees_with_sql(language, change):
    trees = {key: t for key, t in changed_examples(language, change).items() if is_comparable(t)}
    expected = dict(zip(trees, outcomes(list(trees.values())), strict=True))
    assert len(trees) > 50
    assert {key: in_the_loop(tree) for key, tree in trees.items()} == expected


def test_the_loop_does_not_take_one_zero_for_the_other(rig):
    rig.source("rows", {"x": "double"}, "0", "-0.0", "0")
    variable = {"type": "double", "initial": 1, "expr": "mod(x, abs(rest) + 7)"}
    rig.add("made", "transform", "rows", variables={"rest": variable}, columns={"x": "rest"})
    assert rig.run("made")["made"] == ["0.0", "-0.0", "0.0"]


def test_a_pattern_that_python_would_match_otherwise_or_slowly_is_left_to_the_engine():
    assert compiled(r"\d+$").search("٣\n") is None
    assert compiled("(a|a)*b") is None
    assert compiled("a*", finds_all=True) is None
