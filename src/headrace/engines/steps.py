"""The pieces into which a program is cut."""

from collections.abc import Callable
from dataclasses import dataclass, field

from headrace.engines.cluster import Unsorted
from headrace.engines.dialect import Dialect
from headrace.engines.folding import Folded
from headrace.engines.layers import Namer, nested
from headrace.engines.source_queries import Fetch
from headrace.expressions.tree import Column
from headrace.plan.operators import Needs, Operator

FEED = "headrace_feed"
"""The name under which a step's SQL finds the batches that feed it."""
Site = str | None
"""A connection, or None for the embedded engine."""


@dataclass(eq=False)
class Step:
    head: Operator | None
    """None for a step that only brings rows from another site."""
    site: Site
    table: str = ""
    sql: str = ""
    leaner_sql: str = ""
    """Gives the same rows more slowly, should `sql` run out of memory."""
    feed: dict[Column, str] = field(default_factory=dict)
    """For rows that arrive as batches: their columns, and the names to give them."""
    fetch: Fetch | None = None
    """For `MapBatches`, it gives the arguments, then the columns that are carried."""
    counted: dict[Operator, str | None] = field(default_factory=dict)
    """Each with its flag."""
    count_sql: str = ""
    proofs: list[str] = field(default_factory=list)
    """If one of these queries gives no row, every count is 0 and the step need not run."""
    reads: set["Step"] = field(default_factory=set)
    holds: list[Operator] = field(default_factory=list)
    is_streamed: bool = False
    """Whether its rows go straight to their reader, and are counted on the way."""
    relay_sql: str = ""
    """If set, a streamed step runs on its own, and its reader has this query on its batches."""
    is_in_place: bool = False
    """Whether it has no table, since its readers go to the tables that it reads."""
    note: Column | None = None
    """Where a cluster's workers read the feed, its last column. It is set only in the further rows
    by which they report. `count_sql` gives those too."""
    looped: Unsorted | None = None
    """Where a cluster's workers run `MapBatches`: the arguments, then the carried columns."""


@dataclass(eq=False)
class Segment:
    head: Operator
    site: Site
    members: list[Operator] = field(default_factory=list)
    exits: list[tuple[Operator, Needs]] = field(default_factory=list)
    counted: list[Operator] = field(default_factory=list)
    is_kept: bool = False
    source: str = ""
    steps: set[Step] = field(default_factory=set)
    names: dict[Column, str] = field(default_factory=dict)
    flags: dict[Operator, Column | None] = field(default_factory=dict)
    inlined: list[Operator] = field(default_factory=list)
    reader: "Segment | None" = None
    """The last segment that reads it."""
    folded: tuple["Segment", Step, Folded] | None = None
    """The segment below, if that has no table and its step is finished by this one."""

    @property
    def rows(self) -> str:
        """What follows FROM to read it."""
        streamed = (nested(s.relay_sql or s.sql, "s") for s in self.steps if s.is_streamed)
        return next(streamed, self.source)

    @property
    def ends(self) -> list[Operator]:
        return [*(operator for operator, _ in self.exits), *self.counted]

    def flag(self, operator: Operator) -> str | None:
        flag = self.flags.get(operator)
        return f"s.{self.names[flag]}" if flag else None


class SiteNamer(Namer):
    """Names are the same at every site, but their quotes are not."""

    def __init__(self, current: Callable[[], Dialect]) -> None:
        super().__init__(current())
        self._current = current

    def __call__(self, node: object) -> str:
        return self._current().quote(self.plain(node))
