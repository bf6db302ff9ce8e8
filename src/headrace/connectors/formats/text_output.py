"""Writes what every text format has: line ends, an encoding, compression and appending."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from headrace.connectors.formats.base import Writing, compression_of
from headrace.connectors.formats.options import WriteOptions
from headrace.engines.execution import Engine, TextLayout
from headrace.engines.work import Fields
from headrace.model.errors import RunError

_COPIED_BYTES = 1 << 20


def joined_bytes(values: pa.Array) -> bytes:
    """Texts or binary values end to end."""
    if not len(values):
        return b""
    _, offsets, data = values.buffers()
    ends = memoryview(offsets).cast("q" if pa.types.is_large_string(values.type) else "i")
    return bytes(memoryview(data or b"")[ends[values.offset] : ends[values.offset + len(values)]])


@dataclass(frozen=True)
class TextFile:
    options: WriteOptions
    name: str
    delimiter: str = ""
    line_end: str = "\n"
    header: str | None = None
    null_text: str = ""

    def writing(self, fields: Fields, *, can_fail: bool = False) -> Writing:
        def write(engine: Engine, sql: str, path: Path) -> int:
            layout = self._layout(fields)
            return engine.write_text(sql, path, layout) if layout else self.write(engine, sql, path)

        return Writing(fields, write, self.write, can_fail)

    def _layout(self, fields: Fields) -> TextLayout | None:
        """For a file that the engine can write by itself, which is faster."""
        delimiter = self.delimiter or ("," if len(fields) == 1 else "")
        # DuckDB takes up to four bytes, and reads a backslash and a `t` as a tab.
        is_short = 0 < len(delimiter.encode()) <= 4 and not {*"\\\0"} & {*delimiter}
        is_usual = is_short and self.line_end in ("\n", "\r\n")
        is_named = self.header in (None, delimiter.join(name for name, _ in fields))
        if not (is_usual and is_named and self.options.encoding == "utf-8"):
            return None
        has_header, compression = self.header is not None, compression_of(self.name)
        return TextLayout(delimiter, self.line_end, has_header, self.null_text, compression)

    def write(self, engine: Engine, sql: str, path: Path, old: pa.NativeFile | None = None) -> int:
        """The rows follow those of `old`."""
        count = 0

        def texts() -> Iterator[bytes]:
            nonlocal count
            for batch in engine.stream(sql):
                count += len(batch)
                yield self.lines(batch)

        self.save(texts(), path, old)
        return count

    def lines(self, batch: pa.RecordBatch) -> bytes:
        from pyarrow import compute

        def joined(*parts: pa.Array | str, **nulls: str) -> pa.Array:
            large = [
                (pa.scalar(each) if isinstance(each, str) else each).cast(pa.large_string())
                for each in parts
            ]
            return compute.binary_join_element_wise(*large, **nulls)

        nulls = {"null_handling": "replace", "null_replacement": self.null_text}
        *others, line = batch.columns
        line = joined(*others, line, self.delimiter, **nulls) if others else line
        return joined_bytes(joined(line, "", self.line_end, **nulls))

    def save(self, texts: Iterable[bytes], path: Path, old: pa.NativeFile | None = None) -> None:
        """`texts` are UTF-8."""
        encoding = self.options.encoding
        encoder = codecs.getincrementalencoder(encoding)()
        mark, line = encoder.encode(""), 1

        def encoded(text: str) -> bytes:
            try:
                return encoder.encode(text)
            except UnicodeEncodeError as error:
                number = line + text.count("\n", 0, error.start)
                found = f"line {number} has {text[error.start]!r}, which {encoding} lacks"
                raise RunError(f"{found}. Change the value, or `encoding`.") from None

        header = "" if self.header is None else self.header + self.line_end
        top, end = encoded(header), encoded(self.options.line_end or "\n")
        with pa.output_stream(path, compression=compression_of(self.name)) as output:
            if old is None or not self._copy(old, output, mark, top, end):
                output.write(mark + top)
            line += header.count("\n")
            for text in texts:
                if encoding == "utf-8":
                    output.write(text)
                else:
                    output.write(encoded(text.decode()))
                    line += text.count(b"\n")
            output.write(encoder.encode("", final=True))

    def _copy(
        self, old: pa.NativeFile, output: pa.NativeFile, mark: bytes, top: bytes, end: bytes
    ) -> bool:
        """Whether the old file had anything. New rows must suit its header, and start a line."""
        stream = pa.input_stream(old, compression=compression_of(self.name))
        data = stream.read(_COPIED_BYTES + len(top))
        if not data:
            return False
        start = data.removeprefix(codecs.BOM_UTF8).removeprefix(mark)
        has_mark = data.startswith(mark) or mark == codecs.BOM_UTF8
        if not (has_mark and (start + end).startswith(top)):
            found = start[: len(top) + 20].decode(self.options.encoding, "replace")
            wanted = f"the header {self.header + self.line_end!r}" if self.header else "its mark"
            raise RunError(
                f"it starts {found!r}, not with {wanted} in {self.options.encoding}. "
                "Rows are appended only to a file of the same columns and layout."
            )
        tail = b""
        while data:
            output.write(data)
            tail, data = (tail + data)[-len(end) :], stream.read(_COPIED_BYTES)
        if self.options.line_end != "" and not tail.endswith(end):
            output.write(end)
        return True
