"""A segment's row-by-row work, as one query on top of its base."""

from headrace.engines.cutting import is_cheap, is_read_in_place
from headrace.engines.layers import Layers, Lookup
from headrace.engines.program.bases import Base
from headrace.engines.program.demand import Demand
from headrace.engines.program.views import Views
from headrace.engines.steps import Segment, Step
from headrace.expressions import build
from headrace.expressions.tree import Column, Expr
from headrace.model.types import BOOLEAN
from headrace.plan.operators import Filter, Join, Project, Union


def write_row_work(views: Views, segment: Segment, step: Step, base: Base) -> None:
    """Give the step its SQL, and the segment its flags and the names of its columns."""
    computed, note = _computed(views.demand, segment, base.keep), step.note
    if _only_stacks(segment, step):
        step.is_in_place = is_cheap(computed.values())
    else:
        step.is_in_place = not step.feed and is_read_in_place(segment, computed.values())
    flags = list(dict.fromkeys(segment.flags[operator] for operator in segment.ends))
    # Rows that no reader wants and no count includes need not be kept at all.
    where = None if None in flags or base.weights else Column(BOOLEAN, "keep")
    if where:
        computed[where] = build.any_of(filter(None, [*flags, note and build.is_present(note)]))
        if len(flags) == 1:
            segment.flags, flags = dict.fromkeys(segment.flags), []
    stored = {c: c for _, needs in segment.exits for c in needs}
    if segment.site and not where and not step.is_in_place:
        stored = _blanked(segment, stored, computed)
    stored |= {column: column for column in (*flags, *base.weights, note) if column}
    lookups = [_lookup(views, each) for each in segment.members if isinstance(each, Join)]
    layers = Layers(views.dialect, views.name, computed, base.columns, lookups)
    segment.names = {column: layers.sql_name(value) for column, value in stored.items()}
    condition = layers.sql_name(where) if where else None
    selected = list(dict.fromkeys(segment.names.values()))
    # Unfenced, a table's indexes serve its readers.
    step.sql, *leaner = (
        layers.query(each, selected, condition, is_fenced=not step.is_in_place)
        for each in base.queries
    )
    step.leaner_sql = next(iter(leaner), "")
    step.holds += dict.fromkeys((segment.head, *segment.members))


def _only_stacks(segment: Segment, step: Step) -> bool:
    """Whether it is a union of embedded work tables, with nothing joined to it."""
    is_stored = not step.holds and not any(each.is_in_place for each in step.reads)
    has_lookups = any(isinstance(each, Join) for each in segment.members)
    return isinstance(segment.head, Union) and not segment.site and is_stored and not has_lookups


def _computed(demand: Demand, segment: Segment, keep: Column | None) -> dict[Column, Expr]:
    """The needed columns of a segment, with a flag for each filter."""
    computed: dict[Column, Expr] = {}
    segment.flags[segment.head] = keep
    for member in segment.members:
        earlier = segment.flags[member] = segment.flags.get(member.inputs[0])
        if isinstance(member, Project):
            for column, value in member.computed.items():
                if column in demand.needs[member]:
                    # Rows that a filter has left behind are spared the work.
                    computed[column] = (
                        build.when(earlier, value) if earlier and value.children else value
                    )
        elif isinstance(member, Filter) and member not in demand.work.idle_filters:
            flag = segment.flags[member] = Column(BOOLEAN, "keep")
            computed[flag] = build.all_of(filter(None, (earlier, member.condition)))
    return computed


def _lookup(views: Views, join: Join) -> Lookup:
    wanted = views.demand.needs[join]
    reference = views.read(join.right, dict.fromkeys(join.needs(wanted)[1]))
    return Lookup(join, [column for column in wanted if column in join.taken], reference)


def _blanked(
    segment: Segment, stored: dict[Column, Column], computed: dict[Column, Expr]
) -> dict[Column, Column]:
    """In a database, rows that are only counted are kept without their values."""
    flags = [segment.flags[operator] for operator, _ in segment.exits]
    if None in flags or not flags:
        return stored
    is_read = build.shared(build.any_of(filter(None, dict.fromkeys(flags))))
    blanked = {column: Column(column.type, column.name) for column in stored}
    computed |= {new: build.when(is_read, old) for old, new in blanked.items()}
    return blanked
