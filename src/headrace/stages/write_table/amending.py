"""Recognises an upsert whose rows come from its own table, and so needs less matching."""

from collections.abc import Mapping

from headrace.connectors.tables import Load, Table
from headrace.engines.source_queries import whole_table
from headrace.engines.work import Reading
from headrace.expressions import build
from headrace.expressions.tree import Column
from headrace.model.names import fold
from headrace.plan.rows import Amendments, Rows
from headrace.stages.effects import Amending
from headrace.stages.write_table.constraints import Incoming
from headrace.stages.write_table.contents import Contents


def amendments_to(
    table: Table, load: Load, fed: Mapping[str, Column], contents: Contents
) -> Amendments | None:
    """The input's amendments, if the table is sure to be just as they found it."""
    given, session = contents.context.input, contents.context.session
    amendments, connection = given.amendments, session.opened_as(contents.connection)
    # Others may write to a server between the reading and the load.
    if amendments is None or connection in session.engine.remotes or session.engine.cluster:
        return None
    stored = amendments.stored
    source = whole_table(stored.operator, stored.columns)
    is_own_table = source and (source.connection, source.sql) == (connection, table.query.sql)
    is_unaltered = (
        given.operator is amendments.rows.operator
        and all(amendments.rows.find(name) is column for name, column in fed.items())
        and contents.is_untouched(table)
    )
    keys = set(map(fold, load.keys))
    is_plain_upsert = load.mode == "upsert" and load.preparation == "none" and not load.added
    suits_load = is_plain_upsert and any(keys >= each for each in amendments.unused_keys)
    return amendments if is_own_table and is_unaltered and suits_load else None


def parted(incoming: Incoming, load: Load, known: Amendments) -> tuple[Rows, Amending]:
    """The rows to load, and their two parts."""
    rows = incoming.checked(incoming.context.input, known.is_new)
    *columns, is_new = rows.columns
    rows = rows.showing(columns)
    new, stored = (Reading.of(rows.where(each)) for each in (is_new, build.negate(is_new)))
    changed = tuple(name for name in load.columns if fold(name) in known.changed)
    return rows, Amending(new, stored, changed)
