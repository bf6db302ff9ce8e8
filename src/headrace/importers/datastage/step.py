"""One stage of a parallel job while it is converted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage import feeds
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import Column, Job, Link, Stage
from headrace.importers.datastage.parameters import Parameters
from headrace.importers.drafts import Draft, Inputs, fresh_name, literal
from headrace.importers.properties import Properties, Unconvertible
from headrace.model.flow import REJECTS

VENDOR = "datastage"
_OWN_PORTS = (REJECTS, "otherwise", "duplicates", "updates", "altered")


def port_of(link: Link) -> str:
    return fresh_name(link.name, _OWN_PORTS)


def entries(properties: Properties, name: str) -> list[str]:
    """The paths of a repeating property's entries, such as `key/0` and `key/1`."""
    paths: list[str] = []
    while f"{name}/{len(paths)}" in properties.values:
        paths.append(f"{name}/{len(paths)}")
    return paths or [name] * bool(properties.text(name).strip())


def listed(properties: Properties, name: str) -> list[str]:
    return [properties.text(path).strip() for path in entries(properties, name)]


def single(properties: Properties, name: str, default: str = "") -> str:
    """A property that some releases keep as a list of one."""
    return next(filter(None, listed(properties, name)), default)


def is_on(properties: Properties, name: str) -> bool:
    """A flag is its own name, or blank."""
    return single(properties, name).lower() not in ("", "false", "0")


@dataclass
class Step:
    stage: Stage
    name: str
    """Of the stage that it becomes."""
    job: Job
    library: Library
    feeds: dict[Link, Feed]
    """Of the links that have been converted."""
    wants_order: frozenset[Link]
    """The links whose order decides a result further on."""
    properties: Properties = field(init=False)
    sides: dict[Link, Properties] = field(init=False)
    """The properties that the stage has for each of its links."""

    def __post_init__(self) -> None:
        kind = self.stage.type
        self._values = dict(self.stage.properties)
        self.properties = Properties(VENDOR, kind, self._values)
        self.sides = {link: Properties(VENDOR, kind, link.at_target) for link in self.stage.inputs}
        self.sides |= {k: Properties(VENDOR, kind, k.at_source) for k in self.stage.outputs}

    @property
    def draft(self) -> Draft:
        return self.library.drafts[self.job]

    @property
    def parameters(self) -> Parameters:
        return self.library.parameters(self.job)

    @property
    def outputs(self) -> list[Link]:
        return [link for link in self.stage.outputs if link.kind != "reject"]

    @property
    def reject_link(self) -> Link | None:
        return next((link for link in self.stage.outputs if link.kind == "reject"), None)

    @property
    def input(self) -> Link:
        return self._only(self.stage.inputs, "input")

    @property
    def output(self) -> Link:
        return self._only(self.outputs, "output")

    @property
    def feed(self) -> Feed:
        return self.feeds[self.input]

    def _only(self, links: Sequence[Link], noun: str) -> Link:
        if len(links) != 1:
            raise Unconvertible(f"{self.stage.type} with {'several' if links else 'no'} {noun}s")
        return links[0]

    def with_side(self, link: Link) -> Properties:
        """All of a source's or target's properties, which releases keep on the stage or link."""
        side = self.sides[link]
        self._values |= {k: v for k, v in side.values.items() if v or k not in self._values}
        self.properties.took(("Sort", "SortAdv"))
        side.took(side.values)
        return self.properties

    def text(self, name: str, default: str = "") -> str:
        """A property as a setting, which may hold parameters."""
        return self.parameters.text(single(self.properties, name, default))

    def count(self, name: str, default: int | None = None) -> int | str | None:
        given = self.text(name)
        return int(given) if given.isdecimal() else given or default

    def add(self, type: str, source: Inputs = None, /, **settings: Any) -> str:
        settings["description"] = literal(self.stage.description) or settings.get("description")
        return self.draft.add(self.name, type, source, self.stage.at, **settings)

    def helper(self, purpose: str, type: str, source: Inputs = None, /, **settings: Any) -> str:
        return self.draft.helper(f"{self.name}_{purpose}", type, source, **settings)

    def exactly(self, link: Link, names: Sequence[str] | None = None) -> Feed:
        """An input with no column but the link's, or but these."""
        feed = self.feeds[link]
        if feed.is_exact if names is None else feed.carried == list(names):
            return feed
        columns = feed.columns if names is None else [feed.column(name) for name in names]
        chosen = cols.names(columns)
        made = self.draft.stages.get(feed.source, {})
        if made.get("type") == "transform" and not made.get("outputs"):
            made.update(select=chosen, drop=None)
            return Feed.of(feed.source, columns)
        return Feed.of(self.draft.helper(link.name, "copy", feed.source, columns=chosen), columns)

    def first_input(self, link: Link) -> Feed:
        """Without the columns that it only carries along, where those could be taken for others."""
        feed, others = self.feeds[link], [self.feeds[k] for k in self.stage.inputs if k is not link]
        names = (column.name for each in others for column in each.columns)
        clashes = any(feed.carries(name) and not cols.named(name, feed.columns) for name in names)
        is_unsure = feed.carried is None or any(each.is_open for each in others)
        return self.exactly(link) if clashes or is_unsure else feed

    def give(self, link: Link, made: Feed, origins: Mapping[str, str] | None = None) -> None:
        """Send a stage's columns down a link, which may pick, rename and convert them."""
        pairs = self.mapping(link, made, origins)
        columns = [feeds.passed(target, source) for target, source in pairs]
        if link.propagates or not link.columns:
            taken = [*columns, *(source for _, source in pairs)]
            columns += [each for each in made.columns if not cols.named(each.name, taken)]
        is_open = made.is_open and (link.propagates or not link.columns)
        changed = [
            (target, source)
            for target, source in pairs
            if target.name != source.name or not cols.holds(target, source)
        ]
        feed = Feed(made.source, columns, made.carried, is_open)
        hidden = [name for name in made.hidden if is_open and not cols.named(name, columns)]
        self.feeds[link] = (
            self._converted(link, feed, changed, hidden) if changed or hidden else feed
        )

    def mapping(
        self, link: Link, made: Feed, origins: Mapping[str, str] | None = None
    ) -> list[tuple[Column, Column]]:
        """Each of a link's columns with the one that it takes."""

        def origin(column: Column) -> str:
            if origins is not None and column.name in origins:
                return origins[column.name]
            if found := cols.reference(column.derivation):
                return found[1]
            if column.derivation.strip() and not cols.named(column.name, made.columns):
                raise Unconvertible(f"{self.stage.type} with a derivation that is no column")
            return column.name

        return [(column, made.column(origin(column))) for column in link.columns]

    def _converted(
        self, link: Link, feed: Feed, changed: list[tuple[Column, Column]], hidden: list[str]
    ) -> Feed:
        columns = {
            target.name: feeds.assignment(cols.bare(source.name), target, source)
            for target, source in changed
        }
        renamed = [s.name for _, s in changed if not cols.named(s.name, feed.columns)]
        name = self.draft.helper(link.name, "transform", feed.source, columns=columns)
        self.say_alterations(name, changed)
        if feed.is_open:
            self.draft.stages[name]["drop"] = list(dict.fromkeys([*renamed, *hidden]))
            return feed.at(name)
        return replace(feed, source=name, carried=feed.carried and _joined(feed.carried, columns))

    def say_alterations(self, name: str, pairs: Iterable[tuple[Column, Column | None]]) -> None:
        """For a transform that gives these columns their values."""
        pairs = list(pairs)
        if any(feeds.may_cut(target, source) for target, source in pairs):
            self.draft.stages[name]["long_text"] = "cut"
            self.draft.loses(name, feeds.CUTS)
        if any(source and feeds.saturates(target, source) for target, source in pairs):
            self.draft.loses(name, feeds.SATURATES)
        if any(feeds.may_pad(target, source) for target, source in pairs):
            self.draft.differs(name, feeds.UNPADDED)
        if any(source and cols.is_float(source) and cols.is_text(each) for each, source in pairs):
            self.draft.differs(name, feeds.FLOAT_TEXT)

    def give_rejects(self, given: Feed) -> None:
        """Send the stage's bad rows down its reject link, as they came in."""
        if link := self.reject_link:
            self.give(link, given.adding(f"{self.name}.{REJECTS}", [], ["reject_reason"]))


def _joined(first: Sequence[str], second: Iterable[str]) -> list[str]:
    """A name of the second takes the place of the same one in the first."""
    return list({name.casefold(): name for name in (*first, *second)}.values())
