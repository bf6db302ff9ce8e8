"""Comparisons, conditions and nulls."""

from collections.abc import Sequence

from headrace.expressions import build
from headrace.expressions.build import call, shared
from headrace.expressions.catalogue import Condition, Number, function
from headrace.expressions.coercion import alike, as_boolean, require_declared, type_of_all, unify
from headrace.expressions.conversion import holds, literal_type
from headrace.expressions.tree import Expr, Literal
from headrace.model.errors import Mistake
from headrace.model.types import DOUBLE, INTEGER, VARCHAR, DataType, Kind

_ORDERED_USE = "compared with < or >"


def compare(primitive: str, left: Expr, right: Expr) -> Expr:
    """Compare any two values that go together. No two numbers or times make the row bad."""
    pair = alike([left, right])
    common = type_of_all(pair)
    if common.is_text:
        if any(value.type.kind is Kind.CHAR for value in pair):
            pair = [call("trim_right", VARCHAR, value, " ") for value in pair]
        return build.test(primitive, *pair)
    own_types = [literal_type(v) if v.type.is_exact else v.type for v in pair]
    if common == DOUBLE or all(holds(common, own) for own in own_types):
        return build.test(primitive, *unify(pair))
    # No type holds both. A value that the common type cannot hold lies beyond the other.
    fitted = [shared(call("narrow" if common.is_number else "cut_time", common, v)) for v in pair]
    if common.is_number:
        roughly = [
            build.when(build.is_present(fit), 0, call("sign", INTEGER, value))
            for fit, value in zip(fitted, pair, strict=True)
        ]
    else:
        roughly = [call("cut_time", DataType(common.kind), value) for value in pair]
    both_fit = build.all_of(map(build.is_present, fitted))
    return build.when(both_fit, build.test(primitive, *fitted), build.test(primitive, *roughly))


def _ordered(primitive: str, left: Expr, right: Expr) -> Expr:
    require_declared(left, _ORDERED_USE)
    require_declared(right, _ORDERED_USE)
    return compare(primitive, left, right)


@function("=", examples={"1.0 = 1": "true", "null = 1": None})
def equal(left: Expr, right: Expr) -> Expr:
    """Whether two values are equal; null if either is null."""
    return compare("equal", left, right)


@function("<>", "!=", examples={"'a' <> 'A'": "true"})
def unequal(left: Expr, right: Expr) -> Expr:
    """Whether two values differ; null if either is null."""
    return build.negate(equal(left, right))


@function("<", examples={"'Z' < 'a'": "true"})
def less(left: Expr, right: Expr) -> Expr:
    """Less than. Text compares by code point."""
    return _ordered("less", left, right)


@function("<=", examples={"2 <= 2": "true"})
def at_most(left: Expr, right: Expr) -> Expr:
    """Less than or equal."""
    return _ordered("at_most", left, right)


@function(">", examples={"date '2024-03-01' > '2024-02-29'": "true"})
def greater(left: Expr, right: Expr) -> Expr:
    """Greater than."""
    return less(right, left)


@function(">=", examples={"1 >= 2": "false"})
def at_least(left: Expr, right: Expr) -> Expr:
    """Greater than or equal."""
    return at_most(right, left)


@function(examples={"5 between 1 and 5": "true"})
def between(value: Expr, low: Expr, high: Expr) -> Expr:
    """Whether a value lies in a range, ends included."""
    return build.all_of([at_most(low, value), at_most(value, high)])


@function(examples={"2 in (1, 2)": "true", "3 not in (1, null)": None})
def in_(value: Expr, *choices: Expr) -> Expr:
    """Whether a value equals any in a list."""
    if not choices:
        raise Mistake("Write `value in (a, b)`, with at least one choice.", "wrong-arguments")
    is_plain = all(isinstance(each, Literal) and each.type == value.type for each in choices)
    is_plain &= value.type.kind is not Kind.CHAR
    if is_plain or (value.type.kind is Kind.VARCHAR and all(c.type == VARCHAR for c in choices)):
        return build.test("in", value, *choices)
    return build.any_of(equal(value, choice) for choice in choices)


@function("is null", examples={"'' is null": "false", "1 is not null": "true"})
def is_null(value: Expr) -> Expr:
    """Whether a value is null."""
    return build.is_null(value)


@function("is true", examples={"null is true": "false"})
def is_true(condition: Condition) -> Expr:
    """Whether a condition is true, and so not null."""
    return build.is_true(condition)


@function("is false", examples={"null is not false": "true"})
def is_false(condition: Condition) -> Expr:
    """Whether a condition is false, and so not null."""
    return build.is_true(build.negate(condition))


@function("is distinct from", examples={"null is distinct from 1": "true"})
def is_distinct(left: Expr, right: Expr) -> Expr:
    """Whether two values differ, with null as a value like any other."""
    return compare("distinct", left, right)


@function(examples={"equal_null(null, null)": "true"})
def equal_null(left: Expr, right: Expr) -> Expr:
    """Whether two values are equal, with null as a value like any other."""
    return build.negate(is_distinct(left, right))


@function(examples={"null and false": "false", "0 <> 0 and 1 / 0 > 2": "false"})
def and_(*conditions: Condition) -> Expr:
    """Whether all are true. Nothing after the first false one makes the row bad."""
    return build.all_of(conditions)


@function(examples={"null or true": "true"})
def or_(*conditions: Condition) -> Expr:
    """Whether any is true. Nothing after the first true one makes the row bad."""
    return build.any_of(conditions)


@function(examples={"not 1 = 2": "true"})
def not_(condition: Condition) -> Expr:
    """The opposite of a condition; null stays null."""
    return build.negate(condition)


def _choose(conditions: Sequence[Expr], results: Sequence[Expr]) -> Expr:
    """`results` has one entry for each condition, and may have one more for the rest."""
    results = unify(results)
    otherwise = results[-1] if len(results) > len(conditions) else None
    return build.case(zip(conditions, results, strict=False), otherwise)


@function(examples={"case when 1 > 2 then 'a' else 'b' end": "b", "case 2 when 1 then 0 end": None})
def case(*parts: Expr) -> Expr:
    """The result of the first branch that holds. Other branches never make the row bad."""
    conditions = [as_boolean(part) for part in parts[:-1:2]]
    return _choose(conditions, [*parts[1::2], *parts[len(conditions) * 2 :]])


@function(examples={"iff(1 = 1, 'yes', 'no')": "yes", "iff(true, 1, 1 / 0)": "1.000000"})
def iff(condition: Condition, if_true: Expr, otherwise: Expr) -> Expr:
    """One of two values. The one not taken never makes the row bad."""
    return _choose([condition], [if_true, otherwise])


@function(examples={"decode(null, 1, 'one', null, 'none', 'other')": "none"})
def decode(value: Expr, *searches_and_results: Expr) -> Expr:
    """The result after the first search that equals the value; null matches null.

    A last, unpaired argument is the result when none does.
    """
    parts = searches_and_results
    if len(parts) < 2:
        raise Mistake("decode needs a value, a search and a result.", "wrong-arguments")
    conditions = [equal_null(value, search) for search in parts[:-1:2]]
    return _choose(conditions, [*parts[1::2], *parts[len(conditions) * 2 :]])


@function(examples={"coalesce(null, 2, 3)": "2"})
def coalesce(first: Expr, *others: Expr) -> Expr:
    """The first value that is not null."""
    return build.coalesce(*unify([first, *others]))


@function("nvl", "ifnull", examples={"nvl(null, 'none')": "none"})
def nvl(value: Expr, if_null: Expr) -> Expr:
    """A value, or another where it is null."""
    return coalesce(value, if_null)


@function(examples={"nvl2(null, 'set', 'unset')": "unset"})
def nvl2(value: Expr, if_present: Expr, if_null: Expr) -> Expr:
    """One of two results, by whether a value is null."""
    return iff(build.is_present(value), if_present, if_null)


@function(examples={"nullif('', '')": None, "nullif(1, 2)": "1"})
def nullif(value: Expr, unwanted: Expr) -> Expr:
    """Null where two values are equal, else the first."""
    return build.when(equal(value, unwanted), build.null(value.type), value)


@function(examples={"zeroifnull(null)": "0"})
def zeroifnull(number: Number) -> Expr:
    """A number, or 0 where it is null."""
    return coalesce(number, build.literal(0))


@function(examples={"nullifzero(0.0)": None})
def nullifzero(number: Number) -> Expr:
    """A number, or null where it is 0."""
    return nullif(number, build.literal(0))


def _extreme(values: Sequence[Expr], *, largest: bool, ignore_nulls: bool) -> Expr:
    for value in values:
        require_declared(value, "ordered")
    unified = [shared(value) for value in unify(values)]

    def best_of(some: Sequence[Expr]) -> Expr:
        """By halves, so that a long list is no deep tree."""
        if len(some) == 1:
            return some[0]
        best, value = best_of(some[: len(some) // 2]), best_of(some[len(some) // 2 :])
        wins = less(best, value) if largest else less(value, best)
        return shared(build.when(build.any_of([build.is_null(best), wins]), value, best))

    result = best_of(unified)
    return (
        result if ignore_nulls else build.when(build.all_of(map(build.is_present, unified)), result)
    )


@function(examples={"greatest(1, 2.5, 2)": "2.5", "greatest(1, null)": None})
def greatest(first: Expr, *others: Expr) -> Expr:
    """The largest value; null if any is null."""
    return _extreme([first, *others], largest=True, ignore_nulls=False)


@function(examples={"least('b', 'a')": "a"})
def least(first: Expr, *others: Expr) -> Expr:
    """The smallest value; null if any is null."""
    return _extreme([first, *others], largest=False, ignore_nulls=False)


@function(examples={"greatest_ignore_nulls(1, null)": "1"})
def greatest_ignore_nulls(first: Expr, *others: Expr) -> Expr:
    """The largest value that is not null."""
    return _extreme([first, *others], largest=True, ignore_nulls=True)


@function(examples={"least_ignore_nulls(null, 3, 2)": "2"})
def least_ignore_nulls(first: Expr, *others: Expr) -> Expr:
    """The smallest value that is not null."""
    return _extreme([first, *others], largest=False, ignore_nulls=True)
