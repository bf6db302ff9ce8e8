"""Mainframe records, as a COBOL copybook lays them out."""

from collections.abc import Sequence

from headrace.connectors.formats.base import Expected, FileColumn, FileReader, Format, Writing
from headrace.connectors.formats.cobol.copybook import parse_copybook
from headrace.connectors.formats.cobol.layout import Layout, lay_out
from headrace.connectors.formats.cobol.reader import CobolReader, columns_of
from headrace.connectors.formats.cobol.source import CopybookError
from headrace.connectors.formats.cobol.values import Codec
from headrace.connectors.formats.cobol.writer import CobolWriter
from headrace.connectors.formats.options import FileOptions, ReadOptions, WriteOptions
from headrace.connectors.store import Store, StoredFile
from headrace.expressions.tree import Column
from headrace.model.errors import CompileError, Mistake
from headrace.model.sources import Sources


class Cobol(Format):
    names = "cobol"
    settings = """
        copybook record_format redefines record_length encoding skip skip_footer footer_count
        null_text trim keep_empty_text"""
    extension = "dat"
    has_limits = True
    unit = "record"
    is_text = False
    has_nulls = False

    def prepared(self, options: FileOptions, sources: Sources) -> Format:
        name = options.copybook
        if name is None:
            raise Mistake(
                "Name the file with the record's layout.", "missing-setting", ("copybook",)
            )
        chosen = options.redefines
        try:
            records = parse_copybook(sources.read(name).decode("utf-8-sig", "replace"))
            layout = lay_out(
                records, chosen if isinstance(chosen, dict) else {n: {} for n in chosen}
            )
        except CompileError as error:
            raise Mistake(
                f"{name}: {error.problems[0].message}", "unreadable", ("copybook",)
            ) from None
        except CopybookError as error:
            raise Mistake(
                f"{name}, line {error.line}: {error}", "copybook", ("copybook",)
            ) from None
        if options.record_length and options.record_length < layout.size:
            raise Mistake(
                f"The copybook's record takes {layout.size} bytes.", at=("record_length",)
            )
        if options.record_format == "lines" and any(each.is_binary for each in layout.fields):
            message = "Packed and binary numbers may hold a line end. Give `record_length` instead."
            raise Mistake(message, at=("record_format",))
        is_given = "encoding" in options.model_fields_set
        return _Described(layout, Codec(options.encoding if is_given else "cp037"))

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        raise TypeError("The format has no copybook yet.")


class _Described(Cobol):
    def __init__(self, layout: Layout, codec: Codec) -> None:
        self._layout, self._codec = layout, codec

    def open(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> FileReader:
        return CobolReader(store, file, options, expected, layout=self._layout, codec=self._codec)

    def columns(self, options: ReadOptions, expected: Expected) -> list[FileColumn]:
        return columns_of(self._layout, expected)

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        return CobolWriter(self._layout, self._codec, options, name).writing(columns)


FORMAT = Cobol()
