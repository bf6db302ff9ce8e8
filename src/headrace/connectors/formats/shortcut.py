"""Lets Arrow convert integers, decimals and ISO dates, at a third of the cost of doing so in SQL.

Its result is kept only for a block in which it is sure to be the one that the exact conversion
gives; any other block goes on as text.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa

MIN_BLOCK_BYTES = 256 << 10
"""Below this, the checks would cost more than the shortcut saves."""
_MOST_MISSES = 3
_SHORT_COLUMN_ROWS = 20_000
_DOUBLE_DIGITS = 15
_FIRST_DAY = -719_162
"""0001-01-01, in days from 1970. Arrow also takes the year 0."""
_HEXADECIMAL = {b"x": re.compile(rb"x(?<=0x)"), b"X": re.compile(rb"X(?<=0X)")}

Types = Mapping[int, pa.DataType]
"""By a field's place."""


def is_worthwhile(block_size: int) -> bool:
    return block_size >= MIN_BLOCK_BYTES


class Shortcut:
    def __init__(self, types: Types) -> None:
        self._types = {p: each for p, each in types.items() if not pa.types.is_decimal(each)}
        self._misses = 0

    def parsed(self, block: bytes, parse: Callable[[Types], pa.Table]) -> pa.Table:
        """The block with types if that is sure to be exact, and otherwise as text."""
        types = self._types_for(block)
        if not types:
            return parse({})
        try:
            table = parse(types)
            if _has_known_years(table):
                self._misses = 0
                return table
        except pa.ArrowInvalid as error:
            if "CSV parse error" in str(error):  # Text would fail in the same way.
                raise
        self._misses += 1
        return parse({})

    def _types_for(self, block: bytes) -> Types:
        if not self._types or not is_worthwhile(len(block)) or self._misses >= _MOST_MISSES:
            return {}
        # Arrow reads 0x1F as 31.
        if any(x in block and pattern.search(block) for x, pattern in _HEXADECIMAL.items()):
            return {place: each for place, each in self._types.items() if pa.types.is_date(each)}
        return self._types


def _has_known_years(table: pa.Table) -> bool:
    from pyarrow import compute

    places = [place for place, each in enumerate(table.schema.types) if each == pa.date32()]
    dates = [chunk for place in places for chunk in table.column(place).chunks]
    return not dates or (compute.min(pa.chunked_array(dates)).value or 0) >= _FIRST_DAY


def converted(texts: pa.Array, wanted: pa.DataType | None) -> pa.Array | pa.ChunkedArray:
    """Texts in the wanted type if that is sure to be exact, and otherwise as they are."""
    if wanted is None or pa.types.is_decimal(wanted):
        return with_decimals(pa.chunked_array([texts]), wanted)
    if any(x in bytes(texts.buffers()[2] or b"") for x in _HEXADECIMAL):
        return texts
    try:
        values = texts.cast(wanted)
    except pa.ArrowInvalid:
        return texts
    return values if _has_known_years(pa.table([values], ["values"])) else texts


def alike_together(
    columns: Sequence[pa.ChunkedArray],
    types: Sequence[pa.DataType | None],
    convert: Callable[[pa.ChunkedArray, pa.DataType], pa.ChunkedArray],
) -> list[pa.ChunkedArray]:
    """Convert the decimal columns. Short ones of one type go as one, since each call is costly."""
    alike: dict[pa.DataType, list[int]] = defaultdict(list)
    for place, wanted in enumerate(types):
        if wanted is not None and pa.types.is_decimal(wanted):
            alike[wanted].append(place)
    done = list(columns)
    for wanted, places in alike.items():
        rows = len(columns[places[0]])
        if places[1:] and 0 < rows < _SHORT_COLUMN_ROWS:
            whole = pa.concat_arrays([chunk for p in places for chunk in columns[p].chunks])
            if (values := convert(pa.chunked_array([whole]), wanted)).type == wanted:
                for number, place in enumerate(places):
                    done[place] = values.slice(number * rows, rows)
                continue
        for place in places:
            done[place] = convert(columns[place], wanted)
    return done


def with_decimals(column: pa.ChunkedArray, wanted: pa.DataType | None) -> pa.ChunkedArray:
    """A column of short, plain decimals, converted. Any other column is given back as it is."""
    from pyarrow import compute

    if wanted is None or not pa.types.is_decimal(wanted) or wanted.scale > _DOUBLE_DIGITS:
        return column
    # With an exponent, a short text can underflow to zero.
    characters = b"".join(chunk.buffers()[2] or b"" for chunk in column.chunks)
    longest = compute.max(compute.binary_length(column)).as_py() or 0
    if b"e" in characters or b"E" in characters or longest > _DOUBLE_DIGITS:
        return column
    try:
        return pa.chunked_array([_decimals(chunk, wanted) for chunk in column.chunks], wanted)
    except pa.ArrowInvalid:
        return column


def _decimals(texts: pa.Array, wanted: pa.DataType) -> pa.Array:
    """By way of doubles, which Arrow reads three times as fast as decimals.

    No two decimals of up to 15 digits share a double. So if a whole number of units gives the
    text's double back, it is the text's value.
    """
    from pyarrow import compute

    values, unit = texts.cast(pa.float64()), 10.0**wanted.scale
    units = compute.floor(compute.add(compute.multiply(values, unit), 0.5))
    differs = compute.not_equal(compute.divide(units, unit), values).true_count
    # A double that is too large becomes the lowest or the highest bigint.
    whole = units.cast(pa.int64(), safe=False)
    largest = max(abs(end or 0) for end in compute.min_max(whole).as_py().values())
    if differs or largest >= 10 ** min(wanted.precision, _DOUBLE_DIGITS):
        raise pa.ArrowInvalid("not exact")
    return whole.cast(pa.decimal128(19), safe=False).view(wanted)
