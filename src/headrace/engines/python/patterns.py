"""RE2's patterns as Python's, where both find the same matches and Python finds them quickly."""

import re

from headrace.engines.dialect import Unsupported
from headrace.engines.patterns.certainty import is_certain
from headrace.engines.patterns.syntax import Anchor, Group, Node, OneOf, Repeat, parse

_ANCHORS = {"^": r"\A", "$": r"\Z", "(?m)^": "(?m:^)", "(?m)$": "(?m:$)", r"\b": r"(?a:\b)"}


def compiled(source: str, *, finds_all: bool = False) -> re.Pattern[str] | None:
    """The two go on differently after an empty match, which matters only with `finds_all`."""
    try:
        tree = parse(source)
    except Unsupported:
        return None
    if (finds_all and _may_be_empty(tree)) or (_repeats_a_group(tree) and not is_certain(tree)):
        return None
    return re.compile(_written(Group(tree.branches)))


def _may_be_empty(node: Node) -> bool:
    if isinstance(node, Group):
        return any(all(map(_may_be_empty, branch)) for branch in node.branches)
    if isinstance(node, Repeat):
        return node.least == 0 or _may_be_empty(node.body)
    return isinstance(node, Anchor)


def _repeats_a_group(node: Node) -> bool:
    """Only such a pattern can take Python exponential time."""
    if isinstance(node, Group):
        return any(_repeats_a_group(child) for branch in node.branches for child in branch)
    if not isinstance(node, Repeat):
        return False
    return _repeats_a_group(node.body) if node.most == 1 else not isinstance(node.body, OneOf)


def _written(node: Node) -> str:
    match node:
        case Anchor(symbol):
            return _ANCHORS[symbol]
        case OneOf(ranges):
            members = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
            return f"[{members}]" if members else "(?!)"
        case Repeat(body, least, most, is_lazy):
            return f"(?:{_written(body)}){{{least},{'' if most is None else most}}}{'?' * is_lazy}"
    choices = "|".join("".join(map(_written, branch)) for branch in node.branches)
    return f"({choices})" if node.number else f"(?:{choices})"
