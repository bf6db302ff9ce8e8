"""Puts stand-ins in the place of the stages that would reach outside a test."""

from collections.abc import Collection
from pathlib import PurePosixPath

from headrace.api.testing.files import FlowTest
from headrace.api.testing.sealed import SCRATCH, SealedSession
from headrace.api.testing.stand_ins import (
    Given,
    GivenFile,
    GivenInput,
    GivenTable,
    GivenTarget,
    standing_in,
)
from headrace.compiler.graph import Node
from headrace.compiler.outline import Outline
from headrace.connectors.formats import COMPRESSIONS, likely_format
from headrace.model.errors import Mistake
from headrace.model.names import join_qualified, split_qualified
from headrace.stages.base import Stage
from headrace.stages.declared import DeclaringSource
from headrace.stages.extend.subflow_input import SubflowInput
from headrace.stages.key_sequence import SAVED
from headrace.stages.read_file import ReadFile
from headrace.stages.read_table import ReadTable
from headrace.stages.write_file import WriteFile
from headrace.stages.write_table import WriteTable

_FRESH_FILE = {"incremental": False, "archive": None, "is_list": False, "allow_missing": False}


def is_source(outline: Outline, name: str) -> bool:
    """Whether a stage's rows come from outside the flow."""
    node = outline.graph.nodes[name]
    is_known = isinstance(node.stage, DeclaringSource | SubflowInput)
    return not node.links and (is_known or name in outline.sources)


def _giver(test: FlowTest, outline: Outline, name: str) -> str | None:
    """The stage under which a stage's rows are given: itself, or another with the same table."""
    places = outline.sources | outline.targets
    own = places.get(name)
    same = [n for n in test.settings.given if own and own.kind == "table" and places.get(n) == own]
    return name if name in test.settings.given else next(iter(same), None)


def needs_rows(test: FlowTest, outline: Outline, name: str) -> bool:
    return is_source(outline, name) and _giver(test, outline, name) is None


def swap_stages(test: FlowTest, outline: Outline, stages: Collection[str]) -> list[str]:
    """Gives notes on what is left out."""
    nodes = outline.graph.nodes
    for name in test.given:
        _check_given(test, outline, nodes[name])
    if lacking := [name for name in nodes if name in stages and needs_rows(test, outline, name)]:
        raise test.wrong(f"Give the rows of {', '.join(lacking)}. For none, write [].", "given")
    notes, swapped = [], {}
    for name, node in nodes.items():
        if node.stage and name in stages:
            giver = _giver(test, outline, name)
            block = (test.given[giver],) if giver else ()
            swapped[name] = _stand_in(node, node.stage, Given(test, outline, giver or name, *block))
            unrun = [each for each in ("before_sql", "after_sql") if getattr(node.stage, each, ())]
            notes += [f"{name}: a test does not run its {each}." for each in unrun]
    for name, stage in swapped.items():
        nodes[name].stage = stage
    return notes


def _check_given(test: FlowTest, outline: Outline, node: Node) -> None:
    if node.stage is None:
        return
    block, at = test.given[node.name], ("given", node.name)
    if not is_source(outline, node.name) and not isinstance(node.stage, WriteTable):
        choices = [name for name in outline.graph.nodes if is_source(outline, name)]
        sources = f" The sources are {', '.join(choices)}." if choices else ""
        raise test.wrong(f"Only a source or a `write_table` is given rows.{sources}", *at)
    if block.text is not None and not isinstance(node.stage, ReadFile):
        raise test.wrong("Only a `read_file` takes a text. Give `rows` or `file`.", *at, "text")


def _stand_in(node: Node, stage: Stage, given: Given) -> Stage:
    if isinstance(stage, ReadFile):
        return _file_source(stage, given)
    if isinstance(stage, ReadTable):
        return standing_in(GivenTable, stage, given, incremental=None)
    if isinstance(stage, WriteTable):
        table = join_qualified(*split_qualified(stage.table)[-2:])
        plain = {"before_sql": [], "after_sql": [], "add_columns": True, "bulk": False}
        return standing_in(GivenTarget, stage, given, table=table, **plain)
    if isinstance(stage, WriteFile) and PurePosixPath(stage.path.lower()).suffix in COMPRESSIONS:
        return stage.model_copy(update={"path": stage.path.rpartition(".")[0]})
    if is_source(given.outline, node.name):
        if isinstance(stage, SubflowInput):
            return standing_in(GivenInput, stage, given)
        declared = vars(stage) if isinstance(stage, DeclaringSource) else {}
        own = {name: declared[name] for name in declared.keys() & DeclaringSource.model_fields}
        reader = ReadTable(connection=SCRATCH, table="given", order_by=["source"], **own)
        return standing_in(GivenTable, reader, given)
    saved = (name for name in ("start", "first_key") if getattr(stage, name, None) == SAVED)
    return stage.model_copy(update=dict.fromkeys(saved, 1))


def _file_source(stage: ReadFile, given: Given) -> Stage:
    block, session = given.block, given.outline.session
    assert isinstance(session, SealedSession)
    try:
        if block.file is not None:
            if not session.store(None).find(block.file):
                raise Mistake(f"No file matches {block.file}.", "missing-file", ("file",))
            return stage.model_copy(update={**_FRESH_FILE, "connection": None, "path": block.file})
    except Mistake as mistake:
        raise given.test.wrong(mistake, *given.at) from None
    if block.text is None:
        return standing_in(GivenFile, stage, given, **_FRESH_FILE)
    name = f"given-{list(given.test.given).index(given.stage) + 1}"
    (session.folder / name).write_bytes(block.text.encode())
    format = likely_format(stage.path, stage.chosen_format)
    place = {"connection": SCRATCH, "path": name, "encoding": "utf-8", "format": format}
    return stage.model_copy(update=_FRESH_FILE | place)
