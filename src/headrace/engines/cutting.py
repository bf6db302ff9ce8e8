"""Which operators share a segment, and the order in which a segment's rows lie."""

from collections.abc import Iterable, Iterator, Mapping

from headrace.engines.dialect import Dialect
from headrace.engines.passes import takes_one_pass
from headrace.engines.steps import Segment, Site
from headrace.expressions.tree import Call, Expr, walk
from headrace.plan.operators import (
    Expand,
    Filter,
    Join,
    MapBatches,
    Operator,
    Order,
    Project,
    Scan,
    SortKey,
    SqlSource,
    Window,
    in_dependency_order,
)
from headrace.plan.uniqueness import is_lookup

_MAX_FUSED = 60
"""Engines plan a query in more than linear time of its depth."""
_CHEAP = frozenset(
    (
        *("and", "or", "not", "is_true", "is_null", "coalesce"),
        *("equal", "less", "at_most", "distinct", "in", "widen", "same"),
    )
)


class Cut:
    def __init__(
        self,
        operators: Iterable[Operator],
        sites: Mapping[Operator, str],
        dialects: Mapping[Site, Dialect],
        *,
        fuses_lookups: bool,
    ) -> None:
        self.segments: dict[Operator, Segment] = {}
        self._dialects = dialects
        self._below: dict[Segment, list[Segment]] = {}
        depths: dict[Operator, int] = {}
        for operator in operators:
            site, inputs = sites.get(operator), [self.segments[each] for each in operator.inputs]
            is_row_work = isinstance(operator, Project | Filter)
            may_join = is_row_work or (fuses_lookups and self._is_worth_fusing(operator))
            if may_join and inputs[0].site == site and depths[operator.inputs[0]] < _MAX_FUSED:
                segment, depths[operator] = inputs.pop(0), depths[operator.inputs[0]] + 1
                segment.members.append(operator)
            else:
                segment, depths[operator] = Segment(operator, site), 0
                segment.members += [operator] * is_row_work
            self.segments[operator] = segment
            self._below.setdefault(segment, []).extend(inputs)

    def in_order(self, wanted: Iterable[Segment] | None = None) -> Iterator[Segment]:
        """Segments and all that they read, each after those."""
        roots = self._below if wanted is None else wanted
        return in_dependency_order(roots, self._below.__getitem__)

    def _is_worth_fusing(self, join: Operator) -> bool:
        """A lookup only adds columns, so it can share a pass with the work before it."""
        if not isinstance(join, Join) or not is_lookup(join):
            return False
        segment = self.segments[join.left]
        # A join shuffles rows, and the engine cannot tell the size of a feed to plan it well.
        if self.stored_order(join.left) or isinstance(segment.head, Scan | MapBatches):
            return False
        # Lookups on several branches would each be made for the rows of all.
        earlier: set[Operator] = {each for each in segment.members if isinstance(each, Join)}
        operator = join.left
        while operator is not segment.head:
            earlier.discard(operator)
            operator = operator.inputs[0]
        return not earlier and segment not in self.in_order([self.segments[join.right]])

    def stored_order(self, operator: Operator) -> Order | None:
        segment = self.segments[operator]
        head = segment.head
        if not self._dialects[segment.site].keeps_stored_order:
            return None
        if isinstance(head, MapBatches):
            return (SortKey(head.position),) if head.position else head.order
        if isinstance(head, Scan):
            return (SortKey(head.position),) if head.position else None
        if isinstance(head, Window):
            return head.order if takes_one_pass(head) else None
        if not isinstance(head, Expand | Project | Filter):
            return None
        below = self.arriving_order(head)
        return (*below, SortKey(head.number)) if below and isinstance(head, Expand) else below

    def arriving_order(self, head: Operator) -> Order | None:
        (source,) = head.inputs
        is_here = self.segments[source].site == self.segments[head].site
        return self.stored_order(source) if is_here else None


def is_read_in_place(segment: Segment, row_work: Iterable[Expr]) -> bool:
    """Whether its readers had better go to the source's table itself than to a copy of it."""
    source = segment.head.source if isinstance(segment.head, Scan) else None
    if not isinstance(source, SqlSource) or not source.is_steady or segment.is_kept:
        return False
    return is_cheap(row_work)


def is_cheap(row_work: Iterable[Expr]) -> bool:
    """Whether each reader may as well do it again."""
    return all(node.primitive in _CHEAP for node in walk(row_work) if isinstance(node, Call))
