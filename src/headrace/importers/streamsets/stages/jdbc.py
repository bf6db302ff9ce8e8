"""Spark's JDBC origins and destination. Their properties go by label."""

from typing import Any

from headrace.importers import jdbc
from headrace.importers.streamsets.step import Step


def _connection(step: Step) -> str:
    own, known = step.own, step.constants.known
    own.took(("Connection", "Use Credentials", "Password"))
    url = known(own.text(step.labelled("(JDBC )?Connection (String|URL)")))
    more = own.take(step.labelled("Additional .*(Configuration|Properties)")) or []
    if unknown := jdbc.options_with_effect(url, (e.get("key") or e.get("Name") for e in more)):
        raise step.refuse(f"with the driver's {', '.join(unknown)}")
    found = jdbc.URL.fullmatch(url)
    type = jdbc.connection_type(found["product"] if found else step.node.kind)
    if type is None:
        raise step.refuse("to a kind of database that is not known")
    given = {name: found[name] if found else "" for name in ("host", "database")}
    given["user"] = known(own.text(step.labelled("User ?(name)?")))
    port = int(found["port"]) if found and found["port"] else None
    where = f"{step.name} of {step.job.pipeline.title}"
    if found:
        where = ", ".join(filter(None, [*given.values(), found["port"]]))
    return step.job.estate.connection(
        given["database"] or type,
        f"the {type} database {where}",
        {"type": type, "port": port, **given},
        secrets=["password"],
        missing=[name for name, value in given.items() if not value],
    )


def _table(step: Step) -> str:
    schema = step.own.text(step.labelled("Schema( Name)?")).strip()
    return ".".join(filter(None, [schema, step.required(step.labelled("Table( Name)?"))]))


def read_table(step: Step) -> None:
    own, table = step.own, _table(step)
    own.took(["Offset Column"])
    if own.number(step.labelled("Max Rows per Batch"), -1) > 0:
        raise step.refuse("with a limit of rows for each batch")
    columns = step.texts(step.labelled("Columns to Read"))
    source: dict[str, Any] = step.selection(table, columns, own.text("Additional Predicate"))
    is_kept = own.flag(step.labelled("Load Data Only Once")) and step.job.is_streaming
    if not own.flag("Skip Offset Tracking") and not is_kept:
        source["incremental"] = {"column": step.column("Offset Column")}
    step.add("read_table", connection=_connection(step), **source)


def read_query(step: Step) -> None:
    step.own.took(("Load Data Only Once",))
    query = step.constants.sql(step.required(step.labelled("(SQL )?Query")))
    step.add("read_table", connection=_connection(step), query=query)


def write_table(step: Step) -> None:
    own = step.own
    modes = {"APPEND": "create_if_missing", "ERROR_IF_EXISTS": "create", "OVERWRITE": None}
    removals = {"TRUNCATE": "truncate", "RECREATE": "replace"}
    action = own.choice("Write Mode", modes) or own.choice("Remove Rows", removals)
    table = step.constants.setting(_table(step))
    step.add("write_table", connection=_connection(step), table=table, action=action)
