"""A proof that no key repeats spares a good run the grouping that would name one."""

from collections.abc import Sequence

from headrace.expressions.tree import Call, Literal
from headrace.plan.operators import Aggregate, Filter, Operator


def finds_only_repeats(head: Aggregate, members: Sequence[Operator]) -> bool:
    """Whether all that follows an aggregate sees only the groups of more than one row."""

    def is_repeated(reader: Operator) -> bool:
        test = reader.condition if isinstance(reader, Filter) else None
        if not isinstance(test, Call) or test.primitive != "less":
            return False
        least, count = test.arguments
        counts = [c for c, call in head.measures.items() if call.primitive == "count_rows"]
        return count in counts and isinstance(least, Literal) and least.value == 1

    return bool(head.keys) and all(is_repeated(each) for each in members if head in each.inputs)
