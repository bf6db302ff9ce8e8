from dataclasses import replace
from typing import Annotated

from pydantic import Field

from headrace.expressions import build
from headrace.expressions.coercion import require_declared
from headrace.expressions.conversion import convert
from headrace.expressions.counting import plus
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import Card, ColumnName, Hint, KeyPairs, NewColumn
from headrace.model.errors import Mistake
from headrace.model.types import BIGINT
from headrace.plan.rows import ROW_COUNT, ROW_NUMBER, Columns, Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.checks import forbid
from headrace.stages.context import Context, key_text
from headrace.stages.matching import KeyPair, Matching, Side, key_pairs
from headrace.stages.names import with_new
from headrace.stages.pairing import Keyed

_UNCHANGED, _INSERTED, _UPDATED = 0, 1, 2


class DynamicLookup(Keyed, RejectingStage):
    """Looks rows up, in order, in a reference that learns from them. It writes nothing itself.

    A row whose key is new is inserted (1), one whose values differ updates (2), and any other
    changes nothing (0). The row gains that code, and the reference's columns that are not compared.
    """

    takes = ("stream", "reference")
    main_role = "stream"
    card = Card("Dynamic Lookup", "Combine", "search", ("on {keys}",), ("Dynamic Cache",))
    basic = ("keys", "values", "code_column", "surrogate_key")
    example = "keys: [Region]\nsurrogate_key: Orders"

    values: KeyPairs | None = Field(
        default=None,
        description="The columns to compare, as in `keys`. By default, all others that both have.",
    )
    also_stores: KeyPairs | None = Field(
        default=None,
        description="Columns that are not compared, but stored by a row that inserts or updates.",
    )
    insert: bool = Field(default=True, description="Let a row with a new key enter the reference.")
    update: bool = Field(default=True, description="Let a row replace its key's values.")
    code_column: NewColumn = Field(default="lookup_code", description="The column to add.")
    surrogate_key: Annotated[ColumnName, Hint(of="reference")] | None = Field(
        default=None,
        description="A column of the reference. Each new key gets its highest value plus 1.",
    )
    before_prefix: Annotated[str, Hint(label="Also give earlier values, prefixed")] | None = Field(
        default=None, description="Also give the values that each row found, under this prefix."
    )

    def lower(self, context: Context) -> Outputs:
        if not self.keys:
            raise Mistake("This setting is required.", "missing-setting", ("keys",))
        stream = context.inputs["stream"].without_ties()
        if stream.order is None:
            message = "Each row depends on those before it. Put a sort before this stage."
            raise Mistake(message, "needs-order", ("from",))
        sides = Side("stream", stream), Side("reference", context.inputs["reference"])
        matching, keys = self.keyed(context, *sides)
        sides = Side("stream", matching.left), Side("reference", matching.right)
        kept = key_pairs(context, *sides, self.also_stores or [], "also_stores")
        compared = self._compared(context, matching, [*keys, *kept])
        pairs, count = [*compared, *kept], len(compared)
        used = {pair.right for pair in (*keys, *pairs)}
        others = [column for column in matching.right.columns if column not in used]
        if clashing := [column.name for column in others if stream.find(column.name)]:
            raise Mistake(
                f"Both inputs have {', '.join(clashing)}, which the reference would add. List such "
                "a column under `values` or `also_stores`, or drop it from one input.",
                "repeated-name",
                ("from",),
            )
        _forbid_repeats(context, matching, keys)
        learnt = [(p.right.name, convert(p.left, p.right.type.nullable)) for p in pairs]
        rows, new = context.checked(matching.left, learnt)
        right, (mark,) = matching.right.computed(build.TRUE)
        wanted = [mark, *(pair.right for pair in pairs), *others]
        rows, (mark, *taken) = replace(matching, left=rows, right=right).joined("left", wanted)
        rows, group = self._groups(rows, matching)
        rows, code, before = self._coded(rows, group, build.is_present(mark), new[:count], taken)
        for value, stored in zip(new[count:], taken[count:], strict=False):
            rows, found = _last_stored(rows, group, code, value, stored)
            before.append(found)
        added: dict[str, Expr] = {column.name: column for column in taken[len(pairs) :]}
        if self.surrogate_key:
            key = context.column(right.showing(others), self.surrogate_key, "surrogate_key")
            rows, fresh = _new_keys(context, rows, group, code, right, key)
            added[key.name] = build.coalesce(fresh, added.get(key.name, fresh))
        earlier = zip(pairs, before, strict=True) if self.before_prefix is not None else ()
        named = [*added.items(), *((f"{self.before_prefix}{p.right.name}", v) for p, v in earlier)]
        rows = with_new(context, rows, [*named, (self.code_column, code)], "code_column")
        return replace(rows, is_open=rows.is_open or right.is_open)

    def _compared(self, context: Context, matching: Matching, keys: list[KeyPair]) -> list[KeyPair]:
        left, right = matching.left, matching.right
        skipped = {*(pair.right for pair in keys), right.find(self.surrogate_key or "")}
        shared = [c.name for c in right.columns if c not in skipped and left.find(c.name)]
        names = shared if self.values is None else self.values
        return key_pairs(context, Side("stream", left), Side("reference", right), names, "values")

    def _groups(self, rows: Rows, matching: Matching) -> tuple[Rows, list[Expr]]:
        """What the rows of one key agree on. A null key that matches nothing stands alone."""
        keys: list[Expr] = [key for key, _ in matching.keys]
        if self.nulls_match:
            return rows, keys
        rows, number = rows.numbered()
        return rows, [*keys, build.when(build.any_of(map(build.is_null, keys)), number)]

    def _coded(
        self, rows: Rows, group: list[Expr], is_stored: Expr, new: Columns, stored: list[Column]
    ) -> tuple[Rows, Column, list[Expr]]:
        """Each row's code, and the values that its key had just before it."""
        measure = "lag" if self.update else "first_value"
        earlier = [build.call(measure, column.type, column) for column in new]
        rows, (turn, *learnt) = rows.windowed(group, rows.order or (), ROW_NUMBER, *earlier)
        is_later = build.less(1, turn)
        is_known = build.any_of([is_stored, is_later]) if self.insert else is_stored
        may_have_learnt = (
            is_known if self.update else build.all_of([is_known, build.negate(is_stored)])
        )
        has_learnt = build.all_of([is_later, may_have_learnt])
        pairs = zip(learnt, stored, strict=False)
        before = [build.shared(build.when(has_learnt, one, other)) for one, other in pairs]
        differs = build.any_of(map(build.differ, new, before)) if self.update else build.FALSE
        if_new = _INSERTED if self.insert else _UNCHANGED
        code = build.case([(build.negate(is_known), if_new), (differs, _UPDATED)], _UNCHANGED)
        rows, (code,) = rows.computed(code)
        return rows, code, before


def _last_stored(
    rows: Rows, group: list[Expr], code: Column, value: Column, stored: Column
) -> tuple[Rows, Expr]:
    """The value of the key's last earlier row that inserted or updated, or else the reference's."""
    order, changing = rows.order or (), build.when(build.less(_UNCHANGED, code), 1)
    rows, (changes,) = rows.windowed(group, order, build.call("count", BIGINT, changing))
    rows, (held,) = rows.windowed(
        [*group, changes], order, build.call("first_value", value.type, value)
    )
    lags = (build.call("lag", each.type.nullable, each) for each in (changes, held))
    rows, (earlier_changes, earlier) = rows.windowed(group, order, *lags)
    return rows, build.when(build.less(0, earlier_changes), earlier, stored)


def _forbid_repeats(context: Context, matching: Matching, pairs: list[KeyPair]) -> None:
    keys = [key for _, key in matching.keys]
    rows = matching.right
    if not matching.nulls_match:
        rows = rows.where(build.all_of(map(build.is_present, keys)))
    least = (build.call("min", pair.right.type, pair.right) for pair in pairs)
    groups, _, (count, *shown) = rows.grouped(keys, ROW_COUNT, *least)
    key = key_text([pair.right for pair in pairs], shown)
    forbid(context, groups, build.less(1, count), build.concat("several reference rows have ", key))


def _new_keys(
    context: Context, rows: Rows, group: list[Expr], code: Column, reference: Rows, key: Column
) -> tuple[Rows, Expr]:
    """The key of each row that was inserted in this run, and of the later rows that found it."""
    if not key.type.is_unknown and not (key.type.is_exact and not key.type.scale):
        require_declared(key, "a surrogate key", ("surrogate_key",))
        message = f"{key.name} is a {key.type}, not a whole number."
        raise Mistake(message, "wrong-type", ("surrogate_key",))
    top, _, highest = reference.grouped([], build.call("max", key.type, key))
    inserted = build.when(build.equal(code, _INSERTED), 1)
    rows, (count,) = rows.windowed([], rows.order or (), build.call("count", BIGINT, inserted))
    own = build.when(build.is_present(inserted), count)
    rows, (place,) = rows.windowed(group, (), build.call("min", BIGINT, own))
    rows, (last,) = rows.joined(top.showing(highest), "cross")
    if key.type.is_unknown:
        return rows, key
    after = convert(build.coalesce(last, 0), BIGINT)
    fresh = build.required(plus(after, place), [place], f"{key.name} has run out")
    return rows, build.when(build.is_present(place), convert(fresh, key.type.nullable))
