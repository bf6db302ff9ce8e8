"""The Lookup stage."""

import re
from dataclasses import replace
from typing import Any

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage import feeds
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.model import Column, Link
from headrace.importers.datastage.stages.combining import fills
from headrace.importers.datastage.step import Step, is_on, port_of
from headrace.importers.properties import Unconvertible

_ACTIONS = {name: name for name in ("fail", "continue", "drop", "reject")}
_BOUND = r'\s*(\w+\.\w+)\s*,\s*"([<>]=?)"\s*'
_RANGE = re.compile(rf"\s*Range\({_BOUND},{_BOUND}(?:,\s*0\s*)?\)\s*", re.IGNORECASE)


class _Lookup:
    def __init__(self, step: Step) -> None:
        streams = [link for link in step.stage.inputs if link.kind != "reference"]
        self.references = [link for link in step.stage.inputs if link.kind == "reference"]
        if len(streams) != 1 or not self.references:
            raise Unconvertible("PxLookup that lacks its stream or a reference")
        self.step, (self.stream,) = step, streams
        self.made = step.first_input(self.stream)
        self.origins: dict[str, str] = {}
        self.brought: dict[str, str] = {}
        """The name that each `link.column` of a reference has in the rows so far."""
        step.sides[self.stream].took(("ConditionNotMet", "LookupFail", "allow_dups"))

    def convert(self) -> None:
        step = self.step
        keys = {link: self._keys(link) for link in self.references}
        stream = self.made
        parts = [self._part(link, keys[link]) for link in self.references]
        roles = ["reference", *map(port_of, self.references[1:])]
        inputs = {"stream": f"{stream.source} as {self.stream.name}"}
        inputs |= {r: step.feeds[k].source for r, k in zip(roles, self.references, strict=True)}
        for role, link, part in zip(roles, self.references, parts, strict=True):
            inputs[role] += f" as {link.name}" * ("condition" in part)
        if not any("when" in part or "condition" in part for part in parts):
            inputs["stream"] = stream.source
        step.add("lookup", inputs, **parts[0], more=dict(zip(roles[1:], parts[1:], strict=True)))
        step.give(step.output, self.made.at(step.name), self.origins)
        step.give_rejects(stream)

    def _ranges(self, link: Link) -> list[str]:
        """A column of either side may have to lie between two of the other's."""
        tests = []
        for own, other in ((link, self.stream), (self.stream, link)):
            for column in own.columns:
                bounds = _RANGE.fullmatch(column.key_expression)
                if bounds and all(bounds[n].startswith(f"{other.name}.") for n in (1, 3)):
                    name = f"{own.name}.{cols.bare(column.name)}"
                    tests += [f"{name} {bounds[n + 1]} {bounds[n]}" for n in (1, 3)]
                elif "Range(" in column.key_expression and (own is link or not bounds):
                    raise Unconvertible("PxLookup with a range that ignores case, or is worked out")
        return tests

    def _keys(self, link: Link) -> dict[str, Column]:
        """What each key of a reference must equal. One that is no plain column is worked out."""
        keys, computed = {}, {}
        has_range = bool(self._ranges(link))
        marked = [each for each in link.columns if each.key_expression.strip()]
        marked = [each for each in marked if not _RANGE.fullmatch(each.key_expression)]
        for column in marked or [each for each in link.columns if each.is_key and not has_range]:
            text = column.key_expression.strip() or column.name
            owner, name = cols.reference(text) or (None, "")
            is_own = owner == self.stream.name or not column.key_expression.strip()
            source = self.made.column(name) if is_own else None
            if any(owner == each.name for each in self.references):
                keys[f"{owner}.{name}"] = column
            elif source and _comparable(source, column) and name not in keys:
                keys[name] = column
            else:
                name = f"{link.name}_{column.name}"
                keys[name] = column
                typed = replace(column, precision=0) if cols.is_text(column) else column
                computed[name] = feeds.assignment(text, replace(typed, is_nullable=True), None)
        if not (keys or has_range):
            raise Unconvertible("PxLookup with a reference that has no key")
        if computed:
            source_ = f"{self.made.source} as {self.stream.name}"
            helper = self.step.helper("keys", "transform", source_, columns=computed)
            self.made = self.made.adding(helper, [], computed)
        return keys

    def _part(self, link: Link, keys: dict[str, Column]) -> dict[str, Any]:
        side, feed = self.step.sides[link], self.step.feeds[link]
        pairs = {self.brought.get(name, name): column.name for name, column in keys.items()}
        part: dict[str, Any] = {"keys": list(pairs) if list(pairs) == [*pairs.values()] else pairs}
        for name, key in pairs.items():
            own = cols.named(name, self.made.columns)
            if feed.column(key).is_nullable and (own is None or own.is_nullable):
                part["nulls_match"] = True
        if ranges := self._ranges(link):
            part["condition"] = " And ".join(ranges)
        part["on_miss"] = side.choice("LookupFail", _ACTIONS, "fail")
        part["on_many"] = "all" if is_on(side, "allow_dups") else "first"
        on_skip = side.choice("ConditionNotMet", _ACTIONS, "fail")
        if condition := side.text("Condition").strip():
            part |= {"when": cols.reworded(condition, self.brought), "on_skip": on_skip}
        actions = (part["on_miss"], part.get("on_skip"))
        if "reject" in actions and not self.step.reject_link:
            raise Unconvertible("PxLookup that rejects rows, but has no reject link")
        may_miss = "continue" in actions
        for name, key in () if may_miss else pairs.items():
            # After a match, the reference's key only repeats the stream's.
            own = cols.named(name, self.made.columns)
            if own and cols.holds(feed.column(key), own):
                self.brought[f"{link.name}.{key}"] = own.name
        return part | self._bring(link, feed, list(pairs.values()), may_miss=may_miss)

    def _wanted(self, link: Link, feed: Feed, keys: list[str]) -> list[tuple[str, str]]:
        """Each output column that comes from a reference, with the name that it has there."""
        output, wanted = self.step.output, []
        for column in output.columns:
            owner, name = cols.reference(column.derivation) or ("", column.name)
            is_elsewhere = cols.named(name, self.made.columns) or not cols.named(name, feed.columns)
            if owner == link.name or not (owner or is_elsewhere):
                wanted.append((column.name, name))
        later = (c.key_expression for each in self.references for c in each.columns)
        conditions = (each.at_target.get("Condition", "") for each in self.references)
        for word in sorted({word for text in (*later, *conditions) for word in cols.words(text)}):
            if word.startswith(f"{link.name}."):
                wanted.append(("", word.partition(".")[2]))
        if output.propagates:
            taken = [*keys, *(name for _, name in wanted), *cols.names(self.made.columns)]
            wanted += [(each.name, each.name) for each in feed.without(taken).columns]
        return wanted

    def _bring(self, link: Link, feed: Feed, keys: list[str], *, may_miss: bool) -> dict[str, Any]:
        columns, fill = dict[str, str](), dict[str, str]()
        for output, name in self._wanted(link, feed, keys):
            path = f"{link.name}.{name}"
            if path not in self.brought:
                is_free = output and not self.made.carries(output)
                self.brought[path] = new = output if is_free else f"{link.name}_{name}"
                column = feed.column(name)
                if may_miss:
                    default = fills(link, [column]).get(column.name)
                    column = replace(column, is_nullable=default is None)
                    fill |= {} if default is None else {new: default}
                columns[new] = name
                self.made = self.made.adding("", [replace(column, name=new)])
            self.origins[output] = self.brought[path]
        is_plain = list(columns) == list(columns.values())
        part: dict[str, Any] = {"fill": fill} if fill else {}
        if feed.is_open and self.step.output.propagates:
            if not is_plain or not set(keys).isdisjoint(columns):
                raise Unconvertible(
                    "PxLookup that both renames and propagates a reference's columns"
                )
            self.made = self.made.opened()
            return part | {"on_clash": "left"}
        if not is_plain or feed.without(keys).carried != list(columns):
            part["columns"] = list(columns) if is_plain else columns
        return part | ({"on_clash": "right"} if self.made.is_open else {})


def _comparable(left: Column, right: Column) -> bool:
    both = (left, right)
    return all(map(cols.is_text, both)) or all(map(cols.is_number, both)) or cols.holds(right, left)


def lookup(step: Step) -> None:
    _Lookup(step).convert()
