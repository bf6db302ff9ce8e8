"""Writes records by their copybook. A row that does not fit it is a bad row."""

from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from pathlib import Path

import pyarrow as pa
from pyarrow import compute

from headrace.connectors.formats.base import Writing, compression_of
from headrace.connectors.formats.cobol import framing
from headrace.connectors.formats.cobol.conditions import Presence
from headrace.connectors.formats.cobol.layout import Conditions, Field, Layout, Occurrence
from headrace.connectors.formats.cobol.values import Codec
from headrace.connectors.formats.delimited_output import spelled
from headrace.connectors.formats.options import WriteOptions
from headrace.connectors.formats.record_arrays import of_width
from headrace.connectors.formats.text_output import joined_bytes
from headrace.engines.execution import Engine
from headrace.expressions import build
from headrace.expressions.conversion import convert, shown, zero
from headrace.expressions.tree import Column, Expr, Literal
from headrace.model import types
from headrace.model.errors import Mistake, RunError, suggest
from headrace.model.names import fold
from headrace.model.types import BINARY, INTEGER

_BYTES_AT_ONCE = 16 << 20


class CobolWriter:
    def __init__(self, layout: Layout, codec: Codec, options: WriteOptions, name: str) -> None:
        self._layout, self._codec, self._options, self._name = layout, codec, options, name
        self._length = options.record_length or layout.size
        self._is_variable = options.record_format in ("variable", "blocked")
        self._values: dict[Field, Expr] = {}

    def writing(self, columns: Sequence[Column]) -> Writing:
        layout = self._layout
        if layout.overlapping:
            names = " and ".join(layout.overlapping)
            raise Mistake(
                f"{names} share their bytes. Give the values that tell each.", at=("redefines",)
            )
        if self._is_variable and self._length > framing.MOST_VARIABLE_LENGTH:
            message = f"A variable record has at most {framing.MOST_VARIABLE_LENGTH:,} bytes."
            raise Mistake(message, at=("record_format",))
        for field, column in zip(layout.fields, self._matched(columns), strict=True):
            try:
                self._values[field] = build.shared(self._converted(field, column))
            except Mistake as mistake:
                raise Mistake(f"{field.name}: {mistake}", mistake.code, ("copybook",)) from None
        fields = [(field.name, self._checked(field)) for field in layout.fields]
        return Writing(fields, self._write, self._write, can_fail=True)

    def _matched(self, columns: Sequence[Column]) -> list[Column]:
        given = {fold(column.name): column for column in columns}
        names = [field.name for field in self._layout.fields]
        if lacking := [name for name in names if fold(name) not in given]:
            advice = suggest(lacking[0], [column.name for column in columns])
            raise Mistake(
                f"No column fills {', '.join(lacking[:10])}. {advice}",
                "missing-column",
                ("copybook",),
            )
        matched = [given.pop(fold(name)) for name in names]
        if given:
            others = ", ".join(column.name for column in given.values())
            raise Mistake(
                f"The copybook has no place for {others}. Drop that first.", at=("copybook",)
            )
        return matched

    def _converted(self, field: Field, column: Column) -> Expr:
        picture, options = field.picture, self._options.of_column(column.name)
        if column.type == BINARY and not picture.is_number:
            differs = build.negate(
                build.equal(build.call("byte_count", INTEGER, column), field.size)
            )
            return build.guard(column, differs, shown(column), f" is not {field.size} bytes")
        is_spelled = not picture.is_number or column.type.is_dated or column.type.has_clock
        value = build.unpadded(spelled(column, options)) if is_spelled else column
        if not picture.is_number or field.is_float:
            return convert(value, field.type)
        if not 0 <= picture.scale <= picture.size:
            raise Mistake("A picture with P can be read, but not written.")
        is_native = field.usage == "native"
        target = types.decimal(field.type.digits + 1 if is_native else picture.size, picture.scale)
        value = build.shared(convert(value, target))
        if not picture.is_signed:
            value = build.guard(
                value, build.less(value, zero(target)), shown(value), " is negative"
            )
        if is_native:
            limit = Decimal(2 ** (field.size * 8 - picture.is_signed)).scaleb(-picture.scale)
            low, high = Literal(target, -limit), Literal(target, limit)
            is_beyond = build.any_of([build.less(value, low), build.at_most(high, value)])
            value = build.guard(value, is_beyond, shown(value), f" does not fit {field.size} bytes")
        return value

    def _written(self, tested: Field) -> Field:
        if tested not in self._values:
            raise Mistake(
                f"{tested.path[-1]} tells the layout, so it must be written.", at=("redefines",)
            )
        return tested

    def _has(self, conditions: Conditions) -> Expr:
        tests = []
        for each in conditions:
            if isinstance(each, Occurrence):
                tests.append(
                    build.at_most(each.number, self._values[self._written(each.table.count)])
                )
                continue
            for tested, wanted in each.tests:
                value = self._values[self._written(tested)]
                if value.type.is_text:
                    value = build.coalesce(build.call("trim_right", types.VARCHAR, value, " "), "")
                tests.append(build.any_of(build.equal(value, one) for one in wanted))
        return build.is_true(build.all_of(tests))

    def _checked(self, field: Field) -> Expr:
        value = checked = self._values[field]
        has_place = self._has(field.conditions) if field.conditions else build.TRUE
        faults: list[tuple[list[Expr], str]] = []
        if field.conditions:
            faults.append(
                ([build.negate(has_place), build.is_present(value)], "has no place in this record")
            )
        if field.is_float or field.is_integer:
            faults.append(([has_place, build.is_null(value)], "is not possible in a binary number"))
        if self._options.record_format == "lines" and value.type.is_text:
            faults.append(([build.matches(value, "(?s).*[\r\n\x85].*")], "holds a line end"))
        for table in self._layout.tables:
            if self._written(table.count) is field:
                low, high = table.counts[0], table.counts[-1]
                fits = build.is_true(
                    build.all_of([build.at_most(low, value), build.at_most(value, high)])
                )
                faults.append(
                    ([self._has(table.conditions), build.negate(fits)], f"is not {low} to {high}")
                )
        for conditions, choices in self._layout.alternatives:
            if self._written(choices[0].tests[0][0]) is field:
                met = [self._has((each,)) for each in choices]
                names = " or ".join(each.item.name for each in choices)
                flags = [build.when(each, 1, 0) for each in met]
                count = reduce(lambda one, other: build.call("add", INTEGER, one, other), flags)
                faults.append(
                    (
                        [self._has(conditions), build.negate(build.equal(count, 1))],
                        f"does not tell one {names}",
                    )
                )
        for conditions_met, reason in faults:
            checked = build.guard(checked, build.all_of(conditions_met), shown(value), f" {reason}")
        return checked

    def _write(self, engine: Engine, sql: str, path: Path, old: pa.NativeFile | None = None) -> int:
        count, compression = 0, compression_of(self._name)
        step = max(_BYTES_AT_ONCE // self._length, 1)
        with pa.output_stream(path, compression=compression) as output:
            if old is not None:
                self._copy(pa.input_stream(old, compression=compression), output)
            for batch in engine.stream(sql):
                for start in range(0, len(batch), step):
                    records = self._records(batch.slice(start, step))
                    output.write(framing.framed(records, self._options.record_format, self._codec))
                count += len(batch)
        return count

    def _copy(self, old: pa.NativeFile, output: pa.NativeFile) -> None:
        """What follows must start a record."""
        form, last = self._options.record_format, b""
        while data := old.read(_BYTES_AT_ONCE):
            output.write(data)
            last = data[-1:]
        if form == "fixed" and output.tell() % self._length:
            raise RunError(f"it does not consist of records of {self._length} bytes.")
        end = framing.framed(pa.array([b""]), form, self._codec)
        if form == "lines" and last not in (b"", end, "\n".encode(self._codec.encoding)):
            output.write(end)

    def _records(self, batch: pa.RecordBatch) -> pa.Array:
        layout, codec, length = self._layout, self._codec, self._length
        values = dict(zip(layout.fields, batch.columns, strict=True))

        def tested(field: Field) -> pa.Array:
            found = values[self._written(field)]
            return compute.ascii_rtrim(found, " ") if found.type == pa.string() else found

        presence = Presence(tested, len(batch))
        data = bytearray(codec.space * (length * len(batch)))
        for field, column in values.items():
            cells = codec.encode(field, column)
            for place in range(field.size):
                own, at = cells[place :: field.size], slice(field.offset + place, None, length)
                if field.conditions:
                    both = of_width(own, 1), of_width(data[at], 1)
                    own = joined_bytes(compute.if_else(presence.of(field.conditions), *both))
                data[at] = own
        records = of_width(data, length)
        if self._is_variable:
            records = self._cut_to_their_items(records, presence)
        for table in reversed(layout.tables):
            records = framing.resized(records, table, presence.counts(table)[0], None)
        if layout.tables and self._options.record_format == "fixed":
            padded = compute.ascii_rpad(records.view(pa.string()), length, codec.space.decode())
            return padded.view(pa.binary())
        return records

    def _cut_to_their_items(self, records: pa.Array, presence: Presence) -> pa.Array:
        """Where the copybook has several records, each has its own length."""
        for _, choices in self._layout.alternatives:
            for choice in (each for each in choices if each.item.level == 1):
                end = max(end for met, end in self._layout.ends.items() if choice in met)
                records = compute.if_else(
                    presence.of((choice,)), compute.binary_slice(records, 0, end), records
                )
        return records
