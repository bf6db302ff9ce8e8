"""The server's tables as they are now. Each change needs a new revision.

The runs themselves are in each project's history.
"""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

SCHEMA = sa.MetaData()


class Moment(sa.TypeDecorator[datetime]):
    """An instant, kept as UTC since SQLite has no zones."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _text(name: str, **options: Any) -> sa.Column[str]:
    return sa.Column(name, sa.Text, **{"nullable": False, **options})


def _owner(kind: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{kind}s.id", ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer, key, **{"nullable": False, **options})


USERS = sa.Table(
    "users",
    SCHEMA,
    _id(),
    _text("name", unique=True),
    _text("full_name"),
    _text("role"),
    _text("password_hash", nullable=True),
    sa.Column("is_active", sa.Boolean, nullable=False),
    sqlite_autoincrement=True,
)
GROUPS = sa.Table("groups", SCHEMA, _id(), _text("name", unique=True))
MEMBERS = sa.Table(
    "members", SCHEMA, _owner("group", primary_key=True), _owner("user", primary_key=True)
)
TICKETS = sa.Table(
    "tickets",
    SCHEMA,
    _text("id", primary_key=True),
    _text("digest", unique=True),
    _owner("user"),
    _text("kind"),
    _text("name"),
    _text("role", nullable=True),
    sa.Column("created", Moment, nullable=False),
    sa.Column("expires", Moment, nullable=False),
)
PROJECTS = sa.Table(
    "projects",
    SCHEMA,
    _id(),
    _text("name", unique=True),
    _text("folder", unique=True),
    sa.Column("reach", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)
GRANTS = sa.Table(
    "grants",
    SCHEMA,
    _id(),
    _owner("project"),
    _text("path"),
    _owner("user", nullable=True),
    _owner("group", nullable=True),
    _text("role"),
)
PERSONAL = sa.Table(
    "personal_connections",
    SCHEMA,
    _owner("project", primary_key=True),
    _owner("user", primary_key=True),
    _text("environment", primary_key=True),
    _text("connection", primary_key=True),
    sa.Column("content", sa.JSON, nullable=False),
)
CONSENTS = sa.Table(
    "consents",
    SCHEMA,
    _owner("project", primary_key=True),
    _text("digest", primary_key=True),
    _text("kind"),
    _text("text"),
    _text("given_by"),
    sa.Column("given", Moment, nullable=False),
)
AUDIT = sa.Table(
    "audit",
    SCHEMA,
    _id(),
    sa.Column("time", Moment, nullable=False),
    _text("user", nullable=True, index=True),
    _text("address", nullable=True),
    _text("action"),
    _text("project", nullable=True, index=True),
    _text("subject"),
    _text("outcome"),
)
QUEUE = sa.Table(
    "queue",
    SCHEMA,
    _id(),
    _owner("project"),
    _text("run"),
    _text("job", nullable=True),
    sa.Column("resumes", sa.Boolean, nullable=False),
    sa.Column("due", Moment, nullable=False),
    sa.Column("is_started", sa.Boolean, nullable=False),
    sa.UniqueConstraint("project_id", "run"),
    sqlite_autoincrement=True,
)
SCHEDULES = sa.Table(
    "schedules",
    SCHEMA,
    _owner("project", primary_key=True),
    _text("job", primary_key=True),
    _text("times"),
    sa.Column("due", Moment, nullable=False),
)
LOANS = sa.Table(
    "loans",
    SCHEMA,
    _owner("project", primary_key=True),
    _text("job", primary_key=True),
    _owner("user"),
    _text("terms"),
)
