"""Snowflake's tables, and Azure SQL's."""

import re
from typing import Any
from urllib.parse import urlsplit

from headrace.importers.streamsets.stages import merges
from headrace.importers.streamsets.step import Job, Step


def _snowflake(job: Job) -> str:
    names = {"account": "connectionString", "database": "db", "schema": "schema"}
    names |= {"warehouse": "warehouse", "role": "role"}
    given = {ours: job.constants.known(job.own.text(theirs)) for ours, theirs in names.items()}
    address = given["account"].removeprefix("jdbc:snowflake:").rpartition("//")[2]
    given["account"] = (urlsplit(f"//{address}").hostname or "").removesuffix(
        ".snowflakecomputing.com"
    )
    needed = [ours for ours, theirs in names.items() if job.own.text(theirs)]
    missing = [name for name in dict.fromkeys(["account", "database", *needed]) if not given[name]]
    # Where nothing is known, nothing says that two pipelines use one database.
    where = ", ".join(filter(None, given.values())) if given["database"] else job.pipeline.title
    return job.estate.connection(
        given["database"].lower() or "snowflake",
        f"Snowflake, {where}",
        {"type": "snowflake", **given},
        secrets=["password"],
        missing=[*missing, "user"],
    )


def _table(step: Step) -> str:
    own, parts = step.own, []
    own.took(("database", "schemaWithDb", "schema", "specifySchema"))
    if own.flag("specifyDatabase"):
        parts = ["database", "schemaWithDb"]
    elif own.flag("specifySchema"):
        parts = ["schema"]
    return ".".join(map(step.required, [*parts, "table"]))


def _bare(step: Step, table: str) -> str:
    return step.constants.settled(table).rpartition(".")[2].strip('"').upper()


def read_table(step: Step) -> None:
    table, columns, where = _table(step), step.texts("fieldsToSelect"), step.own.text("where")
    step.job.tables_read.add(_bare(step, table))
    source = step.selection(table, columns, where)
    step.add("read_table", connection=_snowflake(step.job), **source)


def read_query(step: Step) -> None:
    if step.is_spark:
        raise step.refuse("in Spark")
    query = step.required("query")
    step.job.tables_read.update(re.findall(r"[\w$]+", step.constants.settled(query).upper()))
    step.add("read_table", connection=_snowflake(step.job), query=step.constants.sql(query))


def write_table(step: Step) -> None:
    own, table = step.own, _table(step)
    step.job.tables_written.append(_bare(step, table))
    step.skip("overwriteMode|merge(Keys|Configs|WithNewColsBehavior)|autoCalculateMerge")
    own.took(["priorityBean.priority"])
    action = "create_if_missing" if own.flag("createTable", default=True) else "append"
    modes = {name: name for name in ("APPEND", "OVERWRITE", "MERGE", "SCD")}
    mode = own.choice("writeMode", modes, "APPEND")
    if mode == "OVERWRITE":
        action = own.choice("overwriteMode", {"DROP": "replace", "TRUNCATE": "truncate"}, "DROP")
    drifts = own.flag("dataDriftEnabled", default=True) and action != "replace"
    if mode in ("MERGE", "SCD") and not drifts:
        own.choice("mergeWithNewColsBehavior", {"FAIL": None}, "FAIL")
    target = {
        "connection": _snowflake(step.job),
        "table": step.constants.setting(table),
        "action": action,
        "add_columns": drifts,
        "fill_nulls": drifts and mode != "SCD",
    }
    if mode == "MERGE":
        _merge(step, target)
    elif mode == "SCD":
        if not (keys := step.job.version_keys.get(step.sources[0])):
            raise step.refuse("in SCD mode, not straight after an SCD with a version or a start")
        step.add("write_table", **target, mode="upsert", keys=keys)
    else:
        step.add("write_table", **target)


def _merge(step: Step, target: dict[str, Any]) -> None:
    clauses, keys = merges.clauses_of(step), step.columns(step.texts("mergeKeys"))
    if not keys:
        raise step.refuse("without merge keys")
    if mode := merges.plain_mode(clauses):
        step.add("write_table", **target, mode=mode, keys=keys, null_keys_match=False)
    else:
        merges.add_by_clause(step, clauses, keys, target)


def write_azure_sql(step: Step) -> None:
    own, known = step.own, step.constants.known
    own.took(("autoCreateTable", "writeMode", "truncateBehavior", "databasePassword"))
    if own.flag("useBulkCopy"):
        action = "create_if_missing" if own.flag("autoCreateTable") else "append"
    elif own.choice("writeMode", {"APPEND": True, "OVERWRITE": False}, "APPEND"):
        action = "create_if_missing"
    else:
        action = own.choice("truncateBehavior", {"TRUNCATE": "truncate", "RECREATE": "replace"})
    server = urlsplit("//" + known(own.text("url")).partition(";")[0].rpartition("//")[2])
    database, user = known(own.text("databaseName")), known(own.text("databaseUser"))
    given = {"host": server.hostname, "database": database, "user": user}
    told = map(str, filter(None, [*given.values(), server.port]))
    where = ", ".join(told) if all(given.values()) else step.job.pipeline.title
    connection = step.job.estate.connection(
        database or "azure_sql",
        f"Azure SQL, {where}",
        {"type": "sqlserver", "port": server.port, **given},
        secrets=["password"],
        missing=[name for name, value in given.items() if not value],
    )
    table = step.constants.setting(step.required("databaseTable"))
    step.add("write_table", connection=connection, table=table, action=action)
