"""A copy of a flow whose sources and targets are generated files and embedded tables."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from headrace.api.trials.clues import Clues
from headrace.api.trials.scratch import CONNECTION, Contents
from headrace.api.trials.survey import Survey, vendor_sql
from headrace.api.trials.values import generated, storable
from headrace.compiler.graph import Node
from headrace.compiler.vendor_sql import Untranslatable
from headrace.connectors.formats import FORMATS, likely_format
from headrace.connectors.formats.fixed_width import Place, places_of
from headrace.connectors.formats.options import WriteField, WriteOptions
from headrace.connectors.queries import check_query
from headrace.expressions.tree import Column
from headrace.model.errors import RunError
from headrace.model.flow import REJECTS
from headrace.model.names import find, fold
from headrace.model.types import VARCHAR, DataType
from headrace.stages.key_sequence import SAVED
from headrace.stages.read_file import ReadFile
from headrace.stages.read_table import ReadTable
from headrace.stages.write_file import WriteFile
from headrace.stages.write_table import WriteTable

Given = dict[str, Any]

_AROUND_ROWS = ("connection", "archive", "is_list", "skip", "skip_footer", "footer_count")
_ANY_NUMBER = "100%"


class StandIns:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.contents: dict[str, Given] = {}
        """Of the flow's file and its subflows'."""
        self.tables: dict[str, Contents] = {}
        self.file_makers: dict[str, Given] = {}
        """The stages of a flow that writes the source files."""
        self.untranslatable: list[str] = []
        self.watched: list[str] = []
        """The stages at which a bad row would have failed the run."""
        self._clues = Clues(survey)
        for number, node in enumerate(survey.graph.nodes.values()):
            self._swap(node, f"t{number}", number)

    def _swap(self, node: Node, table: str, number: int) -> None:
        document = node.call.document if node.call else self.survey.graph.document
        if document.file not in self.contents:
            content = self.contents[document.file] = deepcopy(dict(document.content))
            for parameter in (content.get("parameters") or {}).values():
                (parameter or {}).pop("sets", None)
        stages, name = self.contents[document.file]["stages"], node.as_typed(node.name)
        given, stage = stages[name], node.stage
        if node.name in self.survey.sources:
            columns = self._stored_columns(node)
            types = {column.name: storable(column.type) for column in columns}
            self.tables[table] = types, generated(columns, self._clues, number)
            if isinstance(stage, ReadFile):
                self._read_file(stage, given, table)
            else:
                self._read_table(node, given, table)
        elif isinstance(stage, WriteTable):
            self._write_table(node, stage, given, table)
        elif isinstance(stage, WriteFile):
            given["path"] = f"out/{given.pop('connection', '')}/{node.given['path']}"
            if "${" in given["path"]:
                given["format"] = likely_format(stage.path, stage.chosen_format)
        given |= {key: "1" for key in ("start", "first_key") if given.get(key) == SAVED}
        if stage and REJECTS in stage.ports() and "max_rejects" in type(stage).model_fields:
            given["max_rejects"] = _ANY_NUMBER
            compiled = self.survey.stages[node.name]
            is_end = node.name in self.survey.sources or isinstance(stage, WriteTable | WriteFile)
            if REJECTS not in compiled.linked_ports and (compiled.bad_rows or is_end):
                stages[f"{name} (bad rows)"] = {"type": "copy", "from": f"{name}.{REJECTS}"}
                self.watched.append(node.name)

    def _stored_columns(self, node: Node) -> list[Column]:
        """A file also has the columns of its layout that the stage does not bring."""
        brought, stage = self.survey.sources[node.name], node.stage
        if not isinstance(stage, ReadFile):
            return list(brought)
        context = self.survey.contexts[node.name]
        layout = stage.declared(context).layout_types
        added = (stage.file_column, stage.line_column)
        columns = {fold(name): Column(each, name) for name, each in layout.items() if each}
        columns |= {fold(each.name): each for each in brought if each.name not in added}
        return list(columns.values())

    def _read_file(self, stage: ReadFile, given: Given, table: str) -> None:
        for setting in _AROUND_ROWS:
            given.pop(setting, None)
        given["format"] = format = likely_format(stage.path, stage.chosen_format)
        given["path"] = f"in/{table}.{FORMATS.get(format).extension or format}"
        writing = {
            setting: given[setting] if "${" not in str(given[setting]) else getattr(stage, setting)
            for setting in given.keys() & {"path", *WriteOptions.model_fields}
            if WriteOptions.applies(setting, FORMATS.get(format))
        }
        known = WriteField.model_fields.keys() - {"null_text"}
        if "fields" in writing:
            writing["fields"] = {
                name: each.model_dump(include=known, exclude_defaults=True)
                for name, each in stage.fields.items()
            }
        types = self.tables[table][0]
        if format == "fixed":
            types, layout = _without_overlaps(stage, types, writing.get("fields", {}))
            writing |= layout
        self.file_makers[table] = {
            "type": "read_table",
            "connection": CONNECTION,
            "table": table,
            "order_by": "source",
            "columns": {name: str(each) for name, each in types.items()},
        }
        self.file_makers[f"{table} file"] = {"type": "write_file", "from": table, **writing}
        # A layout may be narrower than its columns' types.
        if REJECTS in WriteFile.model_construct(**writing).ports():
            self.file_makers[f"{table} file"]["max_rejects"] = _ANY_NUMBER
            self.file_makers[f"{table} misfits"] = {
                "type": "copy",
                "from": f"{table} file.{REJECTS}",
            }

    def _read_table(self, node: Node, given: Given, table: str) -> None:
        given |= {"type": "read_table", "connection": CONNECTION, "table": table}
        given.pop("query", None)
        given["columns"] = given.get("columns") or None
        stage = node.stage
        if not isinstance(stage, ReadTable):
            given["order_by"] = "source"
            return
        if stage.query:
            self._translate(node, stage.query)
            self._require_selected(node, stage)
            arguments = self.survey.contexts[node.name].surroundings.arguments
            if not stage.order_by and check_query(stage.query, arguments):
                given["order_by"] = "source"
        columns, rows = self.tables[table]
        # A sort key or a cursor need not be among the columns that are brought.
        keys = [key.split()[0] for key in stage.order_by if key != "source"]
        keys += [stage.incremental.column, *stage.incremental.keys] if stage.incremental else []
        first = next(iter(columns.values()))
        others = {key: first for key in keys if fold(key) not in map(fold, columns)}
        self.tables[table] = {**columns, **others}, [[*r, *[r[0]] * len(others)] for r in rows]

    def _require_selected(self, node: Node, stage: ReadTable) -> None:
        selection = self.survey.selections[node.name]
        if selection is None or selection.has_star:
            return
        wanted = [column.name for column in self.survey.sources[node.name]]
        if getattr(stage, "by_position", False):
            lacking = wanted[len(selection.names) :]
        else:
            lacking = [name for name in wanted if fold(name) not in map(fold, selection.names)]
        if lacking:
            raise RunError(f"{node.name}: Its query gives no column {', '.join(lacking)}.")

    def _write_table(self, node: Node, stage: WriteTable, given: Given, table: str) -> None:
        given |= {"connection": CONNECTION, "table": table}
        for setting in ("before_sql", "after_sql"):
            given.pop(setting, None)
            for statement in getattr(stage, setting):
                self._translate(node, statement)
        context = self.survey.contexts[node.name]
        fed = {n: c for n, c in stage.sources(context).items() if n != stage.operation}
        if (stage.mode != "insert" or stage.operation) and not stage.keys:
            identities = context.input.identities
            # The real table's key is unknown. Few rows clash on a wide one.
            given["keys"] = sorted(identities[0]) if identities else list(fed)[:-1] or list(fed)
        if stage.action in ("append", "truncate"):
            columns = {name: storable(column.type) for name, column in fed.items()}
            self.tables[table] = columns or {"value": VARCHAR}, []
            given["add_columns"] = "true"

    def _translate(self, node: Node, text: str) -> None:
        try:
            vendor_sql(self.survey.outline, node, text).check()
        except Untranslatable as error:
            self.untranslatable.append(f"{node.name}: {error}")


def _without_overlaps(
    stage: ReadFile, types: Mapping[str, DataType], fields: Given
) -> tuple[dict[str, DataType], Given]:
    """The columns that can be written, and their places. A text takes whatever lies under it."""
    places = places_of(stage, types)
    kept: list[Place] = []
    for place in sorted(places, key=lambda each: (each.is_text, each.width)):
        if all(place.end <= other.start or other.end <= place.start for other in kept):
            kept.append(place)
    placed = {
        p.name: (find(p.name, fields.items()) or {}) | {"start": p.start + 1, "width": p.width}
        for p in kept
    }
    length = stage.record_length or max(place.end for place in places)
    layout = {"widths": None, "fields": placed, "record_length": length}
    return {name: types[name] for name in placed}, layout
