"""Spark's file origins and destinations, on a disk, in S3 or in Azure."""

import re
from typing import Any

from headrace.importers.streamsets.stages.schemas import FORMAT_OPTIONS, custom_columns
from headrace.importers.streamsets.step import Step

_FORMATS = {"CSV": "csv", "JSON": "jsonl", "PARQUET": "parquet"}
_SCHEME = re.compile(r"([A-Za-z][\w+.-]+):/")
_TIMESTAMPS = 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"'
_IF_EXISTS = {
    "APPEND": None,
    "OVERWRITE": "replace",
    "OVERWRITE_RELATED_PARTITIONS": "replace",
    "ERROR_IF_EXISTS": "fail",
}


def read(step: Step) -> None:
    own, pattern = step.own, step.own.text("fileNamePattern", "*")
    format = own.choice("dataFormat", _FORMATS)
    step.skip(f"{FORMAT_OPTIONS}|archiveDir")
    settled = step.constants.settled(pattern)
    if "{" in settled or (own.number("batchNumFileLimit") and re.search(r"[*?\[]", settled)):
        raise step.refuse("with a choice of names, or a limit of files for each batch")
    columns = custom_columns(step) if format != "parquet" else None
    step.skip(
        r"schemaConfigBean\.(schemaMode|customSchemaString|parseErrorMode|columnNameOfCorruptRecord)"
    )
    on_error = (columns and own.text("schemaConfigBean.parseErrorMode")) or "PERMISSIVE"
    settings: dict[str, Any] = {
        "columns": columns,
        "infer_types": format != "parquet" and not columns,
    }
    if format == "csv":
        settings |= _dialect(step, "dataFormatConfig")
        if not settings["header"] and not columns:
            raise step.refuse("with neither a header nor a schema")
        settings |= {"by_position": bool(columns) and settings["header"], "also_null": [""]}
        settings["ragged"] = on_error == "PERMISSIVE"
    elif format == "jsonl" and own.flag("dataFormatConfig.multiLineJson"):
        format = "json"
    is_kept = own.flag("noReload") and step.job.is_streaming
    is_incremental = not own.flag("skipOffsetTracking") and not is_kept
    own.choice("postProcessType", {"NONE": None}, "NONE")
    place = _place(step, f"**/{pattern}")
    step.job.folders_read.add(_folder(step))
    settings |= {"incremental": is_incremental, "reload_changed": is_incremental}
    step.add(
        "read_file", **place, format=None if pattern.endswith(f".{format}") else format, **settings
    )
    if settings.get("ragged"):
        step.job.draft.loses(step.name, "Fields beyond the last column are dropped.")
    if settings["infer_types"] and format == "csv":
        step.job.draft.loses(step.name, "Types are inferred on each run, so 007 may become 7.")
    if on_error == "DROPMALFORMED":
        step.job.draft.drop_rejects(step.name, "Rows that do not fit the schema are dropped.")


def write(step: Step) -> None:
    own = step.own
    format = own.choice("dataFormat", _FORMATS)
    step.skip(f"{FORMAT_OPTIONS}|fieldToWrite")
    partitions = step.columns(step.texts("partitionByColumns"))
    if partitions and own.text("writeMode") in ("OVERWRITE", "ERROR_IF_EXISTS"):
        raise step.refuse("with a write mode that concerns the partitions that it does not write")
    if own.flag("filterUnrelatedScdMasterRecords"):
        raise step.refuse("that leaves out unrelated master records")
    if_exists = own.choice("writeMode", _IF_EXISTS, "APPEND")
    settings = _dialect(step, "dataGeneratorFormatConfig") if format == "csv" else {}
    if format != "parquet":
        settings |= {"timestamp_format": _TIMESTAMPS, "trim": format == "csv"}
    if if_exists == "replace":
        step.job.folders_overwritten.add(_folder(step))
    extension = "json" if format == "jsonl" else format
    step.add(
        "write_file",
        **_place(step, f"{step.name}.{extension}"),
        format=None if format == extension else format,
        if_exists=if_exists,
        stamp_name=if_exists is None,
        partition_by=partitions,
        empty_with_nulls=bool(partitions),
        **settings,
    )
    if format == "csv":
        step.job.draft.loses(step.name, "Texts lose the spaces around them.")


def _folder(step: Step) -> str:
    path = step.required("path")
    return re.sub(r"^\w+:", "", step.constants.known(path) or path).strip("/") + "/"


def _dialect(step: Step, bean: str) -> dict[str, Any]:
    def character(name: str, default: str) -> str:
        text = step.constants.settled(step.own.text(f"{bean}.{name}", default))
        return re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)

    quote, escape = character("csvQuote", '"'), character("csvEscape", "\\")
    return {
        "header": step.own.flag(f"{bean}.csvHeader", default=True),
        "delimiter": character("csvDelimiter", ",").replace("\\t", "\t"),
        "quote": None if quote == '"' else quote,
        "escape": None if escape == quote else escape,
        "escape_in_quotes": escape != quote,
    }


def _place(step: Step, file: str) -> dict[str, str]:
    """The connection and the path of a file in the stage's directory."""
    constants, estate, folder = step.constants, step.job.estate, step.required("path")
    store = {"AmazonS3": _in_s3, "ADLSGen2": _in_azure}.get(step.node.kind.split()[0])
    if store:
        connection, folder = store(step, folder)
        path = constants.setting("/".join(filter(None, [folder.strip("/"), file])))
        if estate.files_folder is not None:
            return estate.file(path, constants.defaults)
        return {"connection": connection, "path": path}
    if not _SCHEME.match(folder) and _SCHEME.match(constants.settled(folder)):
        folder = constants.settled(folder)
    if (scheme := _SCHEME.match(folder)) and scheme[1] != "file":
        raise step.refuse(f"on {scheme[1]}")
    folder = re.sub(r"^file:(//)?", "", folder).rstrip("/")
    return estate.file(constants.setting(f"{folder}/{file}"), constants.defaults)


def _in_s3(step: Step, path: str) -> tuple[str, str]:
    own = step.own
    step.skip(r"awsConfig\.(awsAccessKeyId|awsSecretAccessKey|region|customRegion)")
    address = step.constants.known(path) if re.match(r"(\w+://)?[^/]*\$\{", path) else path
    bucket, _, folder = address.rpartition("://")[2].partition("/")
    modes = {"WITH_CREDENTIALS": None, "WITH_IAM_ROLES": "ambient"}
    modes["WITH_ANONYMOUS_CREDENTIALS"] = "anonymous"
    credentials = own.choice("awsConfig.credentialMode", modes, "WITH_IAM_ROLES")
    region = own.text("awsConfig.region") if own.flag("awsConfig.useRegion") else ""
    region = own.text("awsConfig.customRegion") if region == "OTHER" else region.replace("_", "-")
    connection = step.job.estate.connection(
        bucket or "s3",
        f"the S3 bucket {bucket or f'{path} of {step.job.pipeline.title}'}",
        {"type": "s3", "bucket": bucket, "region": region.lower(), "credentials": credentials},
        secrets=[] if credentials else ["access_key_id", "secret_access_key"],
        missing=[] if bucket else ["bucket", "folder"],
    )
    return connection, folder


def _in_azure(step: Step, path: str) -> tuple[str, str]:
    own, bean = step.own, "adlsGen2ConfigBean"
    step.skip(rf"{bean}\.(clientId|tenantId|credential|endPoint|accountKey)")
    names = {"account": "storageAccount", "container": "fileSystem"}
    given = {n: step.constants.known(own.text(f"{bean}.{theirs}")) for n, theirs in names.items()}
    has_key = own.text(f"{bean}.oAuthProviderType") == "SHARED_KEY"
    where = "/".join(given.values()) if all(given.values()) else f"of {step.job.pipeline.title}"
    connection = step.job.estate.connection(
        given["container"] or "azure",
        f"the Azure container {where}",
        {"type": "azure", **given, "credentials": None if has_key else "ambient"},
        secrets=["account_key"] if has_key else [],
        missing=[name for name, value in given.items() if not value],
    )
    return connection, path
