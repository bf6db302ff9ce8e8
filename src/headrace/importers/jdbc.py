"""What a JDBC URL tells of a database."""

import re
from collections.abc import Iterable

URL = re.compile(
    r"jdbc:(?P<product>[\w:]+?)(?::thin:[^@]*@(?://)?|://(?:[^/;?]*@)?)"
    r"(?P<host>[^:/;]+)(?::(?P<port>\d+))?(?:[/:]|;.*?databaseName=)(?P<database>[^;?:/]+).*",
    re.IGNORECASE,
)
"""A user and a password before the host are passed over."""
_PRODUCTS = {"db2": "db2", "oracle": "oracle", "postgres": "postgres", "mysql": "mysql"}
_PRODUCTS |= {"mariadb": "mariadb", "sqlserver": "sqlserver", "mssql": "sqlserver"}
_OPTION = re.compile(r"[?;&:]([\w.]+)=")
_ONLY_FOR_ACCESS = re.compile(
    r"(?i)databaseName|user|password|encrypt|\w*(ssl|certificate|timeout)\w*"
)


def connection_type(product: str) -> str | None:
    word = re.sub(r"[\W_]", "", product).lower()
    return next((type for name, type in _PRODUCTS.items() if name in word), None)


def options_with_effect(url: str, others: Iterable[str | None] = ()) -> list[str]:
    """The driver's options that do more than sign in, such as one that chooses a schema."""
    names = (*_OPTION.findall(url), *others)
    return [name for name in names if name and not _ONLY_FOR_ACCESS.fullmatch(name)]
