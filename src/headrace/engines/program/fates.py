"""What becomes of a segment's query.

It is *inlined* as a subquery of its sole reader, *folded* into a sole reader that groups its rows,
or else *kept* as a step. A step needs no table if it is streamed, or if a proof spares it.
"""

from headrace.engines import repeats
from headrace.engines.folding import Folded, keeps_only_first
from headrace.engines.layers import nested, select
from headrace.engines.program.demand import Demand
from headrace.engines.program.views import Views
from headrace.engines.steps import FEED, Segment, Step
from headrace.engines.work import Reading
from headrace.plan.operators import Aggregate, Filter, MapBatches, Operator, Project, Scan, Window


def settle(views: Views, segment: Segment, step: Step) -> None:
    is_read_once = len(segment.exits) == 1 and not segment.is_kept and not segment.folded
    needs_table = segment.counted or isinstance(segment.head, Scan | MapBatches | Project | Filter)
    if is_read_once and not needs_table:
        segment.source, segment.steps = nested(step.sql, "s"), step.reads
        segment.inlined = step.holds
    elif not (is_read_once and _fold(views, segment, step)):
        views.keep(segment, step)
        _count(views, segment, step)
        step.relay_sql = _relay(views, segment)
        step.is_streamed = bool(step.relay_sql) or _may_stream(views.demand, segment, step)
        step.proofs = _proofs(views, segment)


def _fold(views: Views, segment: Segment, step: Step) -> bool:
    """Leave a step for its sole reader to finish, if that groups its rows."""
    head, reader, ((last, needs),) = segment.head, segment.reader, segment.exits
    if not reader or last not in reader.head.inputs:
        return False
    if reader.site != segment.site or isinstance(head, Project | Filter):
        return False
    position, flag = head.position if isinstance(head, Scan) else None, segment.flag(last)
    if isinstance(reader.head, Aggregate):
        may_fold, position = bool(reader.head.keys) or not (flag or step.note), None
    else:
        is_quicker = position in needs and views.dialect.first_rows is not None
        may_fold = is_quicker and keeps_only_first(reader.head, reader.members, reader.ends)
    if may_fold:
        values = {column: f"s.{segment.names[column]}" for column in (*needs, step.note) if column}
        weights = dict.fromkeys(_counted_flags(segment, step).values())
        folded = Folded.of(nested(step.sql, "s"), values, flag, position, weights, step.note)
        reader.folded = segment, step, folded
    return may_fold


def _counted_flags(segment: Segment, step: Step) -> dict[Operator, str | None]:
    elsewhere = step.fetch.counted if step.fetch else ()
    return {op: segment.flag(op) for op in segment.counted if op not in elsewhere}


def _count(views: Views, segment: Segment, step: Step) -> None:
    step.counted = _counted_flags(segment, step)
    counts = [
        f"COUNT(CASE WHEN {f} THEN 1 END)" if f else "COUNT(*)" for f in step.counted.values()
    ]
    if segment.folded:
        below, _, folded = segment.folded
        below.steps = {step}
        for operator, flag in _counted_flags(below, step).items():
            step.counted[operator] = flag
            counts.append(f"COALESCE(SUM(s.{views.name(folded.weights[flag])}), 0)")
    step.count_sql = select(counts, segment.source)
    if step.note:
        note = segment.names[step.note]
        step.count_sql = f"{select([note, *counts], segment.source)}\nGROUP BY {note}"
        segment.source = nested(select(["*"], segment.source, f"{note} IS NULL"), "s")


def _only_gives(demand: Demand, segment: Segment, reading: Reading | None) -> bool:
    is_own = reading is not None and demand.cut.segments[reading.operator] is segment
    return is_own and not segment.site and not segment.folded and len(segment.exits) == 1


def _relay(views: Views, segment: Segment) -> str:
    """A pass in order keeps one thread busy, so the others write its rows meanwhile."""
    demand, head = views.demand, segment.head
    is_one_pass = isinstance(head, Window) and demand.cut.stored_order(head)
    if not (is_one_pass and _only_gives(demand, segment, demand.work.written)):
        return ""
    types = {name: views.dialect.type_name(c.type) for c, name in segment.names.items()}
    return select([f"CAST({name} AS {each}) AS {name}" for name, each in types.items()], FEED)


def _may_stream(demand: Demand, segment: Segment, step: Step) -> bool:
    work, segments = demand.work, demand.cut.segments
    reading = work.streamed or work.written
    if not reading or not _only_gives(demand, segment, reading):
        return False
    if reading is work.streamed:
        is_whole_plan = all(each is segment for each in segments.values())
        return is_whole_plan and not demand.sorting_columns(reading)
    # Every count must follow from the rows fed and written. After a bad row the step is run
    # again, which only files and work tables are sure to allow.
    known = {segment.flag(reading.operator), *([None] if step.feed else [])}
    is_implied = all(
        flag and flag not in known if operator in work.spoilers else flag in known
        for operator, flag in step.counted.items()
    )
    is_repeatable = not step.fetch and (step.feed or not isinstance(segment.head, Scan))
    return is_implied and bool(is_repeatable)


def _proofs(views: Views, segment: Segment) -> list[str]:
    head, spoilers = segment.head, views.demand.work.spoilers
    if not isinstance(head, Aggregate) or segment.exits or segment.folded:
        return []
    is_check = all(each in spoilers and each is not head for each in segment.counted)
    is_stored = not views.of(head.input, segment.site).inlined
    if not (is_check and is_stored and repeats.finds_only_repeats(head, segment.members)):
        return []
    source = nested(views.read(head.input, head.keys), "source")
    keys = {views.name(key): key.type for key in head.keys}
    return views.dialect.proofs_of_no_repeats(source, keys)
