"""The database that a stage's properties name."""

from dataclasses import dataclass, field

from headrace.connectors.base import UNCHOSEN
from headrace.importers import jdbc
from headrace.importers.datastage.step import Step
from headrace.importers.properties import Unconvertible


@dataclass(frozen=True)
class Database:
    type: str
    settings: dict[str, str] = field(default_factory=dict)
    """Each setting of the connection, with the properties that may hold it."""
    required: tuple[str, ...] = ("host", "database", "user")
    title: str = ""


_USER = {"user": "username user"}
_SERVER = {"host": "hostname host advanced.hostname", "port": "port advanced.port", **_USER}
_DB2 = Database("db2", {**_SERVER, "database": "database dbname client_dbname"})
_ORACLE = Database("oracle", {**_SERVER, "database": "server servicename database"})
_SNOWFLAKE = Database(
    "snowflake",
    {key: key for key in ("database", "schema", "warehouse", "role")}
    | {"account": "accountname", **_USER},
    ("account", "database", "user"),
)
_ONLY_IN_CLOUD_PAK = {"PostgreSQL": "postgres", "MySQL": "mysql", "MariaDB": "mariadb"}
_ONLY_IN_CLOUD_PAK |= {"SQLServer": "sqlserver"}
SAVED_NAME = "connectionname"
"""Of a connection that Cloud Pak keeps apart from the flow, and that the export may lack."""
DATABASES = {
    "DB2ConnectorPX": _DB2,
    "PxDB2": _DB2,
    "OracleConnectorPX": _ORACLE,
    "SnowflakeConnectorPX": _SNOWFLAKE,
    **{
        f"{product}ConnectorPX": Database(type, {**_SERVER, "database": "database"})
        for product, type in _ONLY_IN_CLOUD_PAK.items()
    },
}
GENERIC = ("ODBCConnectorPX", "JDBCConnectorPX")
"""These reach any database, which their other properties may tell."""


def connection_of(step: Step) -> str:
    own = step.properties
    own.took(["password"])
    database, given = DATABASES.get(step.stage.type), dict[str, str]()
    if database is None:
        database, given = _generic(step)
    for setting, names in database.settings.items():
        texts = [own.text(name).strip() for name in names.split()]
        given[setting] = given.get(setting) or next(filter(None, texts), "")
    if region := own.text("region") if database is _SNOWFLAKE else "":
        given["account"] += f".{region}"
    values = {key: step.parameters.settled(text) for key, text in given.items()}
    told = [values[key] or text for key, text in given.items() if text]
    saved = own.text(SAVED_NAME)
    told += [f"of the connection {saved}"] if saved else []
    return step.library.estate.connection(
        saved or "_".join(filter(None, [values.get("database"), values["user"]])) or database.type,
        " ".join(["the", database.title or f"{database.type} database", *told]),
        {"type": database.type, **values},
        secrets=["password"],
        missing=[k for k in given if not values[k] and (given[k] or k in database.required)],
    )


def _generic(step: Step) -> tuple[Database, dict[str, str]]:
    own = step.properties
    address = step.parameters.settled(own.text("url")) or ""
    if unknown := jdbc.options_with_effect(address):
        raise Unconvertible(f"{step.stage.type} with the driver's {', '.join(unknown)}")
    url = jdbc.URL.fullmatch(address)
    given = {key: value or "" for key, value in url.groupdict().items()} if url else {}
    product = given.pop("product", "") or own.text("dsntype").strip()
    settings = {**_SERVER, "database": "database datasource"}
    if type := jdbc.connection_type(product):
        return Database(type, settings), given
    if product or not (own.text("datasource") or own.text(SAVED_NAME)):
        raise Unconvertible(f"{step.stage.type} to a kind of database that is not known")
    return Database(UNCHOSEN, settings, title="ODBC source"), given
