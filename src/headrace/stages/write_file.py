import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field

from headrace.connectors.base import StoreConnection
from headrace.connectors.file_set import prepared_format
from headrace.connectors.formats import format_name, format_of
from headrace.connectors.formats.base import Format, Writing, compression_of
from headrace.connectors.formats.options import WriteOptions
from headrace.connectors.session import Session
from headrace.engines.work import Reading
from headrace.expressions import build
from headrace.expressions.tree import Column, Expr, Guard, Shared, columns_in, walk
from headrace.model.controls import Card, ColumnNames, FilePath, Hint, StoreName
from headrace.model.errors import Mistake
from headrace.model.flow import MAIN, REJECTS
from headrace.model.types import VARCHAR
from headrace.plan.rows import Columns, Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.checks import forbid
from headrace.stages.constants import is_constant
from headrace.stages.context import ALTERED, Context
from headrace.stages.effects import FileTarget, Place
from headrace.stages.files import (
    BASIC_FILE_SETTINGS,
    FILE_STAGE_NAMES,
    copybooks_used,
    require_known_fields,
)
from headrace.stages.names import without
from headrace.stages.surveying import can_survey, distinct_values

_ESCAPED_IN_FOLDERS = re.compile(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""")
_BLANKS = "".join(map(chr, range(1, 33)))
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class WriteFile(WriteOptions, RejectingStage):
    """Writes the rows in their order, and replaces the file in one step.

    A name that ends in `.gz` or `.zst` is compressed. Fixed widths, copybooks, workbooks and fields
    without quotes cannot hold every value, so with those the stage has a `rejects` port.
    """

    keeps_columns = True
    card = Card(
        "Write File",
        "Targets",
        "file-export",
        ("{path}",),
        FILE_STAGE_NAMES,
    )
    basic = (*BASIC_FILE_SETTINGS, "if_exists")
    example = "path: out/orders.csv.gz\ndelimiter: ;"

    path: FilePath = Field(
        min_length=1,
        description="The file, or with a final `/` a folder of parts. Missing folders are created.",
    )
    connection: StoreName | None = Field(
        default=None, description="Where the path starts. By default, the project."
    )
    if_exists: Literal["replace", "append", "fail"] = Field(
        default="replace", description="What to do when the file is already there."
    )
    stamp_name: Annotated[bool, Hint(label="A new file for each run")] = Field(
        default=False, description="Put the run's start into the file's name, before its extension."
    )
    trim: bool = Field(
        default=False,
        description="Remove spaces and control characters around each text, and count those rows.",
    )
    partition_by: ColumnNames = Field(
        default=[],
        description="Write one file for each value of these columns, and without them, "
        "in folders such as `Region=north` that come before the file's name.",
    )
    empty_with_nulls: bool = Field(
        default=False,
        description="Under `partition_by`, put the empty text in the nulls' folder, as Spark does.",
    )

    @classmethod
    def files_used(cls, settings: Mapping[str, Any]) -> list[str]:
        return copybooks_used(settings)

    @classmethod
    def applies(cls, setting: str, format: Format) -> bool:
        if setting == "max_rejects":
            return format.has_limits or format.follows("quote")
        return setting == "trim" or super().applies(setting, format)

    def ports(self) -> tuple[str, ...]:
        # The designer also asks this of settings that are not valid yet.
        fields = self.fields.values() if isinstance(self.fields, dict) else ()
        quoted = [
            each.get("quoted") if isinstance(each, dict) else getattr(each, "quoted", None)
            for each in fields
        ]
        can_reject = str(self.quote).lower() in ("", "none") or "never" in quoted
        with suppress(Mistake):
            can_reject |= format_of(str(vars(self).get("path")), self.chosen_format).has_limits
        return (MAIN, REJECTS) if can_reject else (MAIN,)

    def writes(self, session: Session) -> Place:
        return Place(
            "file", self.connection, "", session.store(self.connection).identity(self.path)
        )

    def lower(self, context: Context) -> Outputs:
        rows = context.input
        if self.connection is not None:
            context.session.check(self.connection, StoreConnection)
        if not context.is_offline and self.writes(context.session).lock in context.loaded_before:
            raise Mistake(
                f"An earlier stage also writes {self.path}.", "repeated-target", ("path",)
            )
        keys = context.columns(rows, self.partition_by, "partition_by")
        if context.is_offline and "${" in self.path:
            return rows
        name = format_name(self.path, self.chosen_format)
        format = prepared_format(name, self, context.session.project.sources)
        self.require_suited(name)
        if rows.is_open and format.has_limits:
            context.deferred.append(f"that the columns suit the layout of {self.path}")
            return rows
        if not rows.is_open:
            if len(keys) == len(rows.columns) > 0:
                raise Mistake("No column is left to write.", at=("partition_by",))
            require_known_fields(self, rows.names)
        trimmed = _trimmed(without(rows, keys).columns) if self.trim else {}
        changes = [build.negate(build.equal(old, new)) for old, new in trimmed.items()]
        rows, texts = rows.named((old.name, new) for old, new in trimmed.items())
        rows = rows.adding(texts)
        writing = format.writing(without(rows, keys).columns, self, self.path)
        if self.if_exists == "append" and writing.append is None:
            raise Mistake(f"Rows cannot be appended to {name} files.", at=("if_exists",))
        fields = without(rows, keys).columns
        if writing.can_fail:
            rows, fields, writing = _checked(context, rows, writing)
        if_exists = self._if_exists(context, can_append=writing.append is not None)
        suffix = self._part_suffix(format.extension or name)
        for path, part in self._files(context, rows, keys):
            reading = Reading.of(part.showing(fields))
            context.effects.append(
                FileTarget(self.connection, path, reading, writing, if_exists, suffix)
            )
        return {MAIN: rows, ALTERED: rows.where(build.any_of(changes))} if changes else rows

    def _part_suffix(self, extension: str) -> str | None:
        if not self.path.endswith("/"):
            return None
        if self.stamp_name:
            raise Mistake("A folder takes new parts by `if_exists: append`.", at=("stamp_name",))
        compression = PurePosixPath(self.path).suffix if compression_of(self.path) else ""
        return f".{extension}{compression}"

    def _if_exists(
        self, context: Context, *, can_append: bool
    ) -> Literal["replace", "append", "fail"]:
        """One run's file never replaces another's, whose rows no later run would bring again."""
        if self.stamp_name:
            return "fail"
        if context.is_dated_delta and "if_exists" not in self.model_fields_set:
            return "append" if can_append else "fail"
        return self.if_exists

    def _files(self, context: Context, rows: Rows, keys: Columns) -> Iterator[tuple[str, Rows]]:
        folder, slash, name = self.path.rpartition("/")
        if self.stamp_name:
            stem, dot, extension = name.partition(".")
            name = f"{stem}-{context.surroundings.clock.started:%Y%m%d-%H%M%S-%f}{dot}{extension}"
        if not keys or not can_survey(context):
            yield folder + slash + name, rows
            return
        tests: dict[str, list[Expr]] = {}
        for values in distinct_values(context, rows, keys, "partition_by"):
            pairs = list(zip(keys, values, strict=True))
            folders = [f"{_escaped(key.name)}={self._folder_of(text)}" for key, text in pairs]
            test = build.all_of([is_constant(context, *pair, "partition_by") for pair in pairs])
            tests.setdefault(folder + slash + "/".join([*folders, name]), []).append(test)
        if not tests:  # Otherwise the count of the rows written shows any that have no file.
            reason = "rows arrived after `partition_by` had found none. Run the flow again"
            forbid(context, rows, build.TRUE, reason)
        for path, either in tests.items():
            yield path, rows.where(build.any_of(either))

    def _folder_of(self, value: str | None) -> str:
        if value is None or (not value and self.empty_with_nulls):
            return _NO_VALUE
        return value.replace("_", "%5F") if value == _NO_VALUE else _escaped(value)


def _checked(context: Context, rows: Rows, writing: Writing) -> tuple[Rows, Columns, Writing]:
    """The rows that the file can hold, a column for each field, and how to write from those.

    A field that cannot fail is left to the writer, so that its text is never stored.
    """
    sources = [_sure_source(*field) for field in writing.fields]
    pairs = list(zip(writing.fields, sources, strict=True))
    rows, columns = context.checked(rows, [field for field, source in pairs if not source])
    checked = iter(columns)
    read = tuple(source or next(checked) for source in sources)
    fields = [
        (name, value if source else column)
        for ((name, value), source), column in zip(pairs, read, strict=True)
    ]
    return rows, read, replace(writing, fields=fields)


def _sure_source(name: str, value: Expr) -> Column | None:
    """The column that a field spells, unless the field can fail or repeats work."""
    is_sure = not any(isinstance(node, Guard | Shared) for node in walk([value]))
    columns = columns_in([value])
    return columns[0] if is_sure and [each.name for each in columns] == [name] else None


def _trimmed(columns: Columns) -> dict[Column, Expr]:
    return {c: build.call("trim", VARCHAR, c, _BLANKS) for c in columns if c.type.is_text}


def _escaped(text: str) -> str:
    """As Hive and Spark do."""
    return _ESCAPED_IN_FOLDERS.sub(lambda found: f"%{ord(found[0]):02X}", text)
