"""Sorts, and the stages that go by the order of their rows."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage.edges import Route
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import CONTAINER, CONTAINER_INPUT, Column, Link
from headrace.importers.datastage.step import VENDOR, Step, entries, is_on, port_of
from headrace.importers.properties import Properties, Unconvertible

_KEEP_ORDER = {"copy", "filter", "route", "switch", "transform", "lookup", "peek", "head", "tail"}
_KEEP_ORDER |= {"remove_duplicates", "surrogate_key"}
_PASS_ORDER_ON = {"PxCopy", "PxFilter", "PxSwitch", "CTransformerStage", "PxLookup", "PxPeek"}
_PASS_ORDER_ON |= {"PxHead", "PxTail", "PxModify", "PxSurrogateKeyGeneratorN"}
_PASS_ORDER_ON |= {CONTAINER, CONTAINER_INPUT}
"""As `_KEEP_ORDER`, for the stages of another job, which may not have been converted yet."""
_ANY_COLUMNS = Feed.of("", [], is_open=True)
_DIRECTION = re.compile(r"( desc)?( nulls first)?$")
_CASES = {"": False, "cs": False, "ci": True}
_LINK_SORT_FLAGS = {"-asc": "asc\\desc", "-desc": "asc\\desc", "-ci": "ci\\cs", "-cs": "ci\\cs"}


@dataclass(frozen=True)
class Key:
    column: Column
    ignores_case: bool = False
    descending: bool = False
    nulls_first: bool = True

    @property
    def name(self) -> str:
        return self.column.name


def keys_of(properties: Properties, feed: Feed, name: str = "key") -> list[Key]:
    keys = []
    for path in entries(properties, name):
        column = feed.column(properties.text(path).strip())
        ignores_case = properties.choice(f"{path}/ci\\cs", _CASES)
        keys.append(
            Key(
                column,
                ignores_case and (cols.is_text(column) or column.sql_type == "unknown"),
                properties.choice(f"{path}/asc\\desc", {"": False, "asc": False, "desc": True}),
                properties.choice(f"{path}/nulls", {"": True, "first": True, "last": False}),
            )
        )
    if not keys and name == "key":
        raise Unconvertible(f"{properties.stage} with no key")
    return keys


def sort_settings(keys: Sequence[Key]) -> dict[str, list[str]]:
    by = [cols.sort_key(k.column, descending=k.descending, nulls_first=k.nulls_first) for k in keys]
    return {"by": by, "ignore_case": [key.name for key in keys if key.ignores_case]}


def give_in_key_order(
    step: Step, made: Feed, keys: Sequence[Key], origins: Mapping[str, str] | None = None
) -> None:
    """DataStage sorts the inputs of many stages, and later stages may count on that."""
    output = step.outputs[0]
    if output in step.wants_order:
        settings = sort_settings(keys)
        settings["by"] = _authors_order(step, keys) or settings["by"]
        made = made.at(step.helper("sorted", "sort", made.source, **settings))
    step.give(output, made, origins)


def _authors_order(step: Step, keys: Sequence[Key]) -> list[str] | None:
    """DataStage adds no sort where one of the job's own has brought equal keys together."""
    earlier = step.draft.upstream(step.feeds[step.stage.inputs[0]].source)
    nearest = next((each for each in earlier if each["type"] not in _KEEP_ORDER), {})
    if nearest.get("type") in ("subflow", "subflow_input"):
        return _order_beyond_edge(step, keys)
    by = nearest["by"][: len(keys)] if nearest.get("type") == "sort" else []
    names = {_DIRECTION.sub("", each).strip('"') for each in by}
    return by if names == {key.name for key in keys} else None


def _order_beyond_edge(step: Step, keys: Sequence[Key]) -> list[str]:
    own, orders = {key.name: key.column for key in keys}, set[tuple[str, ...]]()
    for found in _nearest_sorts(Route(step.stage.inputs[0], step.job), step.library, set()):
        leading = [replace(k, column=own[k.name]) for k in _leading(found, keys)]
        orders.add(tuple(sort_settings(leading or keys)["by"]))
    if len(orders) > 1:
        raise Unconvertible("A container whose callers sort its rows in different ways")
    return list(orders.pop()) if orders else []


def _leading(sort: Sequence[Key], keys: Sequence[Key]) -> Sequence[Key]:
    """The start of a sort, if that brings equal keys together."""
    first = sort[: len(keys)]
    return first if {key.name for key in first} == {key.name for key in keys} else ()


def _nearest_sorts(route: Route, library: Library, seen: set[Route]) -> Iterator[Sequence[Key]]:
    """For each way by which rows reach a link, the keys that they are sorted by, if any."""
    if route in seen:
        return
    seen.add(route)
    stage = route.source
    if keys := _link_sort(Properties(VENDOR, "A link", route.link.at_target), _ANY_COLUMNS)[0]:
        yield keys
    elif stage and stage.type == "PxSort":
        yield keys_of(Properties(VENDOR, stage.type, stage.properties), _ANY_COLUMNS)
    elif stage and stage.type in (*_PASS_ORDER_ON, "PxRemDup", "PxAggregator"):
        sorts = (s for each in route.earlier(library) for s in _nearest_sorts(each, library, seen))
        if stage.type in _PASS_ORDER_ON:
            yield from sorts
        else:
            own = keys_of(Properties(VENDOR, stage.type, stage.properties), _ANY_COLUMNS)
            yield from (_leading(each, own) or own for each in sorts)
    else:
        yield ()


def folded(step: Step, feed: Feed, keys: Sequence[Key]) -> tuple[Feed, list[str]]:
    """The columns that stand for keys, some of which match in any letter case."""
    made = {f"{k.name}_folded": f"UpCase({cols.bare(k.name)})" for k in keys if k.ignores_case}
    if made and feed.is_open:
        raise Unconvertible("Keys that ignore case, among columns that are not declared")
    if made:
        feed = feed.adding(step.helper("keys", "transform", feed.source, columns=made), [], made)
    return feed, [f"{key.name}_folded" if key.ignores_case else key.name for key in keys]


def _unique(step: Step, feed: Feed, keys: Sequence[Key]) -> Feed:
    feed, names = folded(step, feed, keys)
    return feed.at(step.helper("unique", "remove_duplicates", feed.source, keys=names))


def sort_link(step: Step, link: Link) -> None:
    """The sort that an input link may have."""
    side, feed = step.sides[link], step.feeds[link]
    if link.kind == "reference" or step.stage.type == "PxJoin":
        # Where every partition needs all the rows, they are no copies.
        side.took(["Part/Col"])
    keys, is_unique = _link_sort(side, feed)
    if keys:
        name = step.draft.helper(f"{link.name}_sort", "sort", feed.source, **sort_settings(keys))
        step.feeds[link] = _unique(step, feed.at(name), keys) if is_unique else feed.at(name)


def _link_sort(side: Properties, feed: Feed) -> tuple[list[Key], bool]:
    """Its keys, and whether it keeps only the first row of each."""
    words, options = shlex.split(side.text("Sort")), side.text("SortAdv").split()
    if not words:
        return [], False
    values: dict[str, str] = {}
    path, rest = "", iter(words[words[0] == "tsort" :])
    for word in rest:
        if word == "-key":
            path = f"key/{sum(bool(re.fullmatch(r'key/[0-9]+', each)) for each in values)}"
            values[path] = next(rest)
        elif word == "-nulls":
            values[f"{path}/nulls"] = next(rest)
        elif word in _LINK_SORT_FLAGS:
            values[f"{path}/{_LINK_SORT_FLAGS[word]}"] = word[1:]
        else:
            options.append(word)
    if unknown := set(options) - {"-stable", "-nonStable", "-unique"}:
        raise Unconvertible(f"A link's sort with {' '.join(sorted(unknown))}")
    return keys_of(Properties(side.vendor, "A link's sort", values), feed), "-unique" in options


def sort(step: Step) -> None:
    own, feed = step.properties, step.feed
    keys = keys_of(own, feed)
    modes = {"": False, "sorted": True}
    presorted = [own.choice(f"{path}/sorted\\clustered", modes) for path in entries(own, "key")]
    changes: dict[str, list[str]] = {}
    if is_on(own, "flagKey"):
        changes["keyChange"] = []
    if is_on(own, "flagCluster"):
        changes["clusterKeyChange"] = [
            k.name for k, was in zip(keys, presorted, strict=True) if was
        ]
    step.add("sort", feed.source, **sort_settings(keys), key_changes=changes)
    feed = feed.adding(step.name, [Column(name, "unknown", is_nullable=False) for name in changes])
    step.give(step.output, _unique(step, feed, keys) if is_on(own, "unique") else feed)


def remove_duplicates(step: Step) -> None:
    keys = keys_of(step.properties, step.feed)
    feed, names = folded(step, step.feed, keys)
    keep = step.properties.choice("keep", {"first": "first", "last": "last"}, "first")
    step.add("remove_duplicates", feed.source, keys=names, keep=keep)
    give_in_key_order(step, feed.at(step.name), keys)


def head_or_tail(step: Step) -> None:
    rows = step.count("nrecs", 10)
    step.add(
        "head" if step.stage.type == "PxHead" else "tail",
        step.feed.source,
        rows="all" if is_on(step.properties, "all") else rows,
        skip=step.count("skip"),
        every=step.count("period"),
    )
    step.give(step.output, step.feed.at(step.name))


def sample(step: Step) -> None:
    own, feed = step.properties, step.feed
    shares = {
        step.outputs[own.number(f"{path}/output")]: Decimal(own.text(path))
        for path in entries(own, "percent")
    }
    if not shares:
        step.add("head", feed.source, rows=step.count("maxoutputrows") or "all")
        step.draft.stages[step.name]["every"] = step.count("sample")
        step.give(step.output, feed.at(step.name))
    else:
        (first, percent), *others = shares.items()
        outputs = {port_of(link): str(share) for link, share in others}
        step.add(
            "sample", feed.source, percent=str(percent), outputs=outputs, seed=step.count("seed")
        )
        step.draft.differs(step.name, "The sample has other rows than DataStage's.")
        for link in shares:
            source = step.name if link is first else f"{step.name}.{port_of(link)}"
            step.give(link, replace(feed, source=source))
    own.took(["selection"])
