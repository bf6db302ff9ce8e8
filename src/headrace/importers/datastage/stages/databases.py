"""The database connectors, as sources and as targets."""

import re
from typing import Any

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.model import Link
from headrace.importers.datastage.stages import sparse
from headrace.importers.datastage.stages.connections import connection_of
from headrace.importers.datastage.stages.statements import RowStatement, understood
from headrace.importers.datastage.step import Step, single
from headrace.importers.properties import Properties, Unconvertible
from headrace.model.names import fold

_MODES = {
    "0": "insert",
    "1": "update",
    "2": "delete",
    "3": "upsert",
    "insert": "insert",
    "update": "update",
    "delete": "delete",
    "bulk_load": "insert",
    "insert_then_update": "upsert",
    "update_then_insert": "upsert",
    "delete_then_insert": "delete_then_insert",
    "insert_new_rows_only": "insert_new",
}
_LATER_MODES = {"4": "upsert", "5": "delete_then_insert", "6": "insert", "9": "insert_new"}
"""Snowflake's connector numbers these differently."""
_ACTIONS = {"0": "append", "1": "create", "2": "replace", "3": "truncate"}
_ACTIONS |= {name: name for name in _ACTIONS.values()}
_STATEMENTS = {
    "insert": ["insert"],
    "insert_new": ["insert"],
    "update": ["update"],
    "delete": ["delete"],
    "upsert": ["update", "insert"],
    "delete_then_insert": ["delete", "insert"],
}
_ONE_STATEMENT = re.compile(r"(?:'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/|[^;])+", re.DOTALL)
_BLOCK = re.compile(r"\s*(BEGIN|DECLARE)\b", re.IGNORECASE)
_NO_ROW_MET = re.compile(r"not.?(updated|deleted|inserted)", re.IGNORECASE)


def connector(step: Step) -> None:
    (_write if step.stage.inputs else _read)(step)


def _unused(own: Properties, *prefixes: str) -> None:
    """A connector keeps the settings that another one has switched off."""
    own.took(name for name in own.values if name.startswith(prefixes))


def _table(step: Step) -> str:
    parts = [step.text("schemaname"), step.text("tablename")]
    if not parts[1]:
        raise Unconvertible(f"{step.stage.type} with no table")
    return ".".join(filter(None, parts))


def _statement(own: Properties, kind: str) -> str:
    """A statement may instead be the name of a file that holds it."""
    name = f"sql.{kind}statement"
    in_file = [key for key in own.values if key.startswith(f"{name}.read") and own.flag(key)]
    text = own.text(name) or own.text(f"{kind}statement")
    if in_file or not text.strip():
        raise Unconvertible(f"A connector whose {kind} statement is missing, or in a file")
    return text


def _read(step: Step) -> None:
    link = step.output
    own = step.with_side(link)
    settings: dict[str, Any] = {"connection": connection_of(step)}
    if own.flag("generatesql"):
        settings["table"] = _table(step)
        tail = " ".join(own.text(f"sql.{key}") for key in ("whereclause", "otherclause")).strip()
        if tail:
            where = "WHERE " * bool(own.text("sql.whereclause").strip())
            table = ".".join(filter(None, map(own.text, ("schemaname", "tablename"))))
            query = f"SELECT * FROM {table} {where}{tail}"
            settings |= {"table": None, "query": step.parameters.sql(query)}
    else:
        query = _statement(own, "select")
        query = sparse.whole(step, link, query) if sparse.is_sparse(own) else query
        settings["query"] = step.parameters.sql(query)
    if "orchestrate." in (settings.get("query") or "").lower():
        raise Unconvertible(sparse.TOO_HARD)
    _unused(own, "sql.selectstatement", "tablename", "schemaname", "selectstatement")
    if any(_around(step).values()):
        raise Unconvertible("A database source with SQL before or after")
    _add_source(step, link, settings)
    if sparse.is_sparse(own):
        sparse.finish(step, link)


def _add_source(step: Step, link: Link, settings: dict[str, Any]) -> None:
    is_open = link.propagates or not link.columns
    is_sorted = re.search(r"(?i)\border\s+by\b[^)]*$", settings.get("query") or "")
    step.add(
        "read_table",
        **settings,
        columns=cols.declarations(link.columns) or None,
        propagate=is_open and bool(link.columns),
        order_by="source" if link in step.wants_order and not is_sorted else None,
    )
    step.feeds[link] = Feed.of(step.name, link.columns, is_open=is_open)


def _around(step: Step) -> dict[str, list[str]]:
    own, found = step.properties, dict[str, list[str]]()
    if not own.flag("beforeafter"):
        _unused(own, "beforeafter.")
        return found
    for side in ("before", "after"):
        text = own.text(f"beforeafter.{side}sql") or own.text(f"beforeafter.{side}")
        parts = [text] if _BLOCK.match(text) else _ONE_STATEMENT.findall(text)
        found[f"{side}_sql"] = [step.parameters.sql(each) for each in parts if each.strip()]
    return found


def _write(step: Step) -> None:
    link = step.input
    own = step.with_side(link)
    is_snowflake = step.stage.type == "SnowflakeConnectorPX"
    mode = own.choice("writemode", _MODES if is_snowflake else _MODES | _LATER_MODES, "0")
    settings: dict[str, Any] = {"connection": connection_of(step), "action": _action(own)}
    if own.flag("generatesql", default="sql.insertstatement" not in own.values):
        feed = step.exactly(link)
        settings["table"] = _table(step)
        keys = [column.name for column in link.columns if column.is_key]
    else:
        statement = _written_by_hand(step, mode)
        if settings["action"] != "append" and fold(own.text("tablename")) != fold(statement.table):
            raise Unconvertible("A table action on another table than the statement's")
        feed = step.exactly(link, list(dict.fromkeys(statement.values.values())))
        settings["table"], keys = step.parameters.text(statement.table), statement.keys
        settings["map"] = statement.mapping
    _unused(own, "tablename", *(f"sql.{kind}statement" for kind in ("insert", "update", "delete")))
    if mode not in ("insert", "insert_new") and not keys:
        raise Unconvertible("An update or a delete with no key column")
    around = _around(step)
    if mode == "delete_then_insert":
        first = {**settings, "mode": "delete", "keys": keys}
        step.helper(
            "delete", "write_table", feed.source, **first, before_sql=around.get("before_sql")
        )
        mode, settings["action"], around["before_sql"] = "insert", None, []
    keys = keys if mode not in ("insert", "insert_new") else []
    step.add("write_table", feed.source, **settings, mode=mode, keys=keys, **around)
    step.draft.stages[step.name]["in_order"] = mode not in ("insert", "delete")
    if any(each.is_nullable and fold(each.name) in map(fold, keys) for each in feed.columns):
        step.draft.differs(step.name, "A null key matches the table's null key.")
    _handle_rejects(step, feed)


def _action(own: Properties) -> str:
    action = own.choice("tableaction", _ACTIONS, "0")
    needed = {"create": ["create"], "replace": ["create", "drop"], "truncate": ["truncate"]}
    for kind in ("create", "drop", "truncate"):
        name = f"tableaction.generate{kind}statement"
        if kind not in needed.get(action, ()):
            _unused(own, name)
        elif not own.flag(name, default=True):
            raise Unconvertible(f"A connector with its own {kind} statement")
        elif not own.flag(f"{name}.failonerror", default=True) and action == "create":
            action = "create_if_missing"
        own.took([f"{name}.{kind}statement"])
    return action


def _written_by_hand(step: Step, mode: str) -> RowStatement:
    first, *others = (understood(_statement(step.properties, kind)) for kind in _STATEMENTS[mode])
    for other in others:
        is_same = {fold(k): v for k, v in first.values.items()}.items()
        whole = {fold(k): v for k, v in other.values.items()}.items()
        is_alike = is_same == whole if mode == "upsert" else is_same <= whole
        if fold(other.table) != fold(first.table) or not is_alike:
            raise Unconvertible("Statements for one row that differ in their tables or columns")
        first = RowStatement(first.table, other.values, first.keys)
    return first


def _handle_rejects(step: Step, feed: Feed) -> None:
    own = step.properties
    fails = own.flag("session.failonrowerrorpx", default=True)
    if link := step.reject_link:
        side = step.sides[link]
        if _NO_ROW_MET.search(side.text("RejectConditions")):
            raise Unconvertible("A reject link for rows that meet no row of the table")
        _unused(own, "reject.", "XMLRejectSettings")
        step.give_rejects(feed)
    elif not fails:
        step.draft.drop_rejects(step.name, "Rows that the table refuses are dropped.")


def db2_enterprise(step: Step) -> None:
    """The stage that came before the connector, for whole tables."""
    link = step.input if step.stage.inputs else step.output
    own = step.with_side(link)
    own.choice("operator", {"db2write": None, "db2load": None, "db2read": None})
    table = step.parameters.text(single(own, "tablename") or single(own, "table"))
    if not table:
        raise Unconvertible("PxDB2 with a query")
    settings = {"connection": connection_of(step), "table": table}
    if step.stage.inputs:
        action = own.choice("mode", _ACTIONS, "append")
        step.add("write_table", step.exactly(link).source, **settings, action=action)
    else:
        _add_source(step, link, settings)
