"""The stages with several inputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.model import Column, Link
from headrace.importers.datastage.stages.ordering import (
    Key,
    give_in_key_order,
    keys_of,
    sort_settings,
)
from headrace.importers.datastage.step import Step, is_on, listed, port_of, single
from headrace.importers.properties import Unconvertible
from headrace.model.names import fold

_JOINS = {f"{how}outerjoin": how for how in ("left", "right", "full")} | {"innerjoin": "inner"}
_CODES = {"copy": 0, "insert": 1, "delete": 2, "edit": 3}
_DIFF_CODES = {"copy": 2, "insert": 0, "delete": 1, "edit": 3}


def fills(link: Link, columns: Sequence[Column]) -> dict[str, str]:
    """For a missing row. What counts is whether the link lets a column be null."""
    declared = (cols.named(each.name, link.columns) or each for each in columns)
    return {each.name: cols.type_default(each) for each in declared if not each.is_nullable}


def _or_missing(link: Link, columns: Sequence[Column]) -> list[Column]:
    filled = fills(link, columns)
    return [replace(each, is_nullable=each.name not in filled) for each in columns]


def _matching(step: Step, keys: Sequence[Key]) -> dict[str, Any]:
    cases = {key.ignores_case for key in keys if cols.is_text(key.column)}
    if len(cases) > 1:
        raise Unconvertible(f"{step.stage.type} whose keys differ in whether case counts")
    return {
        "keys": [key.name for key in keys],
        "nulls_match": any(
            sum(step.feeds[link].column(key.name).is_nullable for link in step.stage.inputs) > 1
            for key in keys
        ),
        "ignore_case": True in cases,
    }


def _inputs(step: Step, least: int = 2, most: int = 128) -> list[Link]:
    if not least <= len(step.stage.inputs) <= most:
        raise Unconvertible(f"{step.stage.type} with {len(step.stage.inputs)} inputs")
    return step.stage.inputs


def join(step: Step) -> None:
    how = step.properties.choice("operator", _JOINS, "innerjoin")
    first, *others = _inputs(step)
    if how in ("right", "full") and len(others) > 1:
        raise Unconvertible(f"A {how} outer join of more than two inputs")
    keys = keys_of(step.properties, step.feeds[first])
    if how == "full":
        return _full_join(step, keys)
    if how == "right":
        first, others = others[0], [first]
    made = step.first_input(first)
    # A lookup keeps the order of rows that share a key, as DataStage's join does.
    keeps_order = step.output in step.wants_order
    roles = ["stream", "reference"] if keeps_order else ["left", "right"]
    roles += [port_of(link) for link in others[1:]]
    sources, parts = [made.source], []
    for link in others:
        made, part = _joined(step, made, link, keys, is_outer=how != "inner")
        if keeps_order:
            part |= {"on_miss": "drop" if how == "inner" else "continue", "on_many": "all"}
        elif how != "inner":
            part["how"] = "left"
        sources.append(step.feeds[link].source)
        parts.append({key: value for key, value in part.items() if value or key == "columns"})
    more = dict(zip(roles[2:], parts[1:], strict=True))
    inputs = dict(zip(roles, sources, strict=True))
    step.add("lookup" if keeps_order else "join", inputs, **parts[0], more=more)
    return give_in_key_order(step, made.at(step.name), keys)


def _joined(
    step: Step, made: Feed, link: Link, keys: Sequence[Key], *, is_outer: bool
) -> tuple[Feed, dict[str, Any]]:
    """Of two columns with one name, the earlier input's stays."""
    feed, part = step.feeds[link], _matching(step, keys)
    brought = [each for each in feed.columns if not made.carries(each.name)]
    if step.properties.text("operator") == "rightouterjoin":
        clashes = (c for c in feed.without(part["keys"]).columns if made.carries(c.name))
        if any(cols.named(each.name, step.output.columns) for each in clashes):
            raise Unconvertible("A right outer join whose inputs share a column that is no key")
    if not feed.is_exact:
        part["columns"] = cols.names(brought)
    if (
        feed.is_open
        or made.is_open
        or (feed.is_exact and len(brought) + len(keys) < len(feed.columns))
    ):
        part["on_clash"] = "left"
    if is_outer:
        part["fill"], brought = fills(link, brought), _or_missing(link, brought)
    made = made.adding("", brought)
    return made.opened() if feed.is_open else made, part


def _full_join(step: Step, keys: Sequence[Key]) -> None:
    """Each side keeps its own keys."""
    made: list[Column] = []
    sources, fill, names = {}, dict[str, str](), [fold(key.name) for key in keys]
    for side, link in zip(("left", "right"), step.stage.inputs, strict=True):
        feed = step.feeds[link]
        if feed.is_open:
            raise Unconvertible("A full outer join of columns that are not declared")
        kept = [c for c in feed.columns if fold(c.name) in names or not cols.named(c.name, made)]
        new = {c.name: f"{side}Rec_{c.name}" if fold(c.name) in names else c.name for c in kept}
        picked = {name: old for old, name in new.items()}
        sources[side] = step.draft.helper(link.name, "copy", feed.source, columns=picked)
        fill |= {new[name]: value for name, value in fills(link, kept).items()}
        made += [replace(each, name=new[each.name]) for each in _or_missing(link, kept)]
        brought = list(picked)
    pairs = {f"leftRec_{key.name}": f"rightRec_{key.name}" for key in keys}
    settings = _matching(step, keys) | {"keys": pairs, "columns": brought}
    step.add("join", sources, how="full", **settings, merge_keys=False, fill=fill)
    sides = {link.name: side for side, link in zip(sources, step.stage.inputs, strict=True)}
    origins = {
        column.name: f"{sides[found[0]]}Rec_{found[1]}"
        for column in step.output.columns
        if (found := cols.reference(column.derivation))
        if found[0] in sides and fold(found[1]) in names
    }
    if step.output in step.wants_order:
        raise Unconvertible("A full outer join before a stage that goes by the order of rows")
    step.give(step.output, Feed.of(step.name, made), origins)


def merge(step: Step) -> None:
    master, *updates = _inputs(step)
    made = step.first_input(master)
    keys = keys_of(step.properties, made)
    roles = ["updates", *(port_of(link) for link in updates[1:])]
    sources, fill = {"master": made.source}, dict[str, str]()
    choices = {"keepBadMasters": "keep", "dropBadMasters": "drop"}
    unmatched = step.properties.choice("dropBadMasters\\keepBadMasters", choices, "keepBadMasters")
    _, *rejects = sorted(step.stage.outputs, key=lambda link: link.kind == "reject")
    for role, link in zip(roles, updates, strict=True):
        feed = step.exactly(link)
        brought = [each for each in feed.columns if not made.carries(each.name)]
        sources[role] = feed.source
        if unmatched == "keep":
            fill, brought = fill | fills(link, brought), _or_missing(link, brought)
        made = made.adding(step.name, brought)
        made = made.opened() if feed.is_open else made
        if rejects:
            step.give(rejects.pop(0), feed.at(f"{step.name}.{role}"))
    settings = _matching(step, keys) | {"unmatched": unmatched, "repeated_masters": "unmatched"}
    step.add("merge", sources, **settings, fill=fill, more=roles[1:])
    give_in_key_order(step, made, keys)


def funnel(step: Step) -> None:
    own, output = step.properties, step.output
    inputs = [step.feeds[link] for link in _inputs(step, 1)]
    is_open = any(feed.is_open for feed in inputs)
    names = [
        c.name for c in inputs[0].columns if all(cols.named(c.name, f.columns) for f in inputs)
    ]
    sources = [step.exactly(link, None if is_open else names).source for link in step.stage.inputs]
    columns = []
    for name in names:
        first, *others = each = [feed.column(name) for feed in inputs]
        is_alike = all(cols.holds(first, other) for other in others)
        kind = first.sql_type if is_alike else "unknown"
        columns.append(replace(first, sql_type=kind, is_nullable=any(c.is_nullable for c in each)))
    made = Feed.of(step.add("union", sources), columns, is_open=is_open)
    if own.choice("operator", {"funnel": False, "sequence": False, "sortfunnel": True}, "funnel"):
        made = made.at(step.helper("sort", "sort", step.name, **sort_settings(keys_of(own, made))))
    step.give(output, made)


def _changes(step: Step, after: Feed) -> tuple[dict[str, Any], list[Key], list[str]]:
    """The settings that capturing and applying share, the keys, and the compared columns."""
    own = step.properties
    selection = single(own, "selection", "explicit").lower()
    code_column = single(own, "codeField", "change_code")
    values = keys_of(own, after, "value")
    compared, excluded = [each.name for each in values], listed(own, "dropvalue")
    if selection == "allkeys":
        rest = after.without([*compared, *listed(own, "dropkey"), code_column])
        keys = [Key(column) for column in rest.columns]
    else:
        keys = keys_of(own, after)
    if selection == "allvalues":
        rest = after.without([*excluded, *(key.name for key in keys), code_column])
        compared = cols.names(rest.columns)
    if any(key.ignores_case for key in (*keys, *values)) or (after.is_open and "all" in selection):
        raise Unconvertible(f"{step.stage.type} that ignores case, or takes undeclared columns")
    codes = {kind: own.number(f"{kind}Code", code) for kind, code in _CODES.items()}
    settings = {"keys": [key.name for key in keys], "code_column": code_column}
    return settings | {"codes": None if codes == _CODES else codes}, keys, compared


def change_capture(step: Step) -> None:
    before, after = (step.exactly(link) for link in _inputs(step, 2, 2))
    settings, keys, compared = _changes(step, after)
    keep = []
    for kind in _CODES:
        kept, dropped = f"keep{kind.title()}", f"drop{kind.title()}"
        default = dropped if kind == "copy" else kept
        keep += step.properties.choice(f"{kept}\\{dropped}", {kept: [kind], dropped: []}, default)
    # A dropped kind needs no code, so another may have its number.
    codes = settings["codes"] or {}
    for kind in codes.keys() - set(keep):
        if sum(code == codes[kind] for code in codes.values()) > 1:
            codes[kind] = min(set(range(len(_CODES))) - set(codes.values()))
    shared = [c.name for c in after.without(settings["keys"]).columns if before.carries(c.name)]
    compared = [name for name in compared if before.carries(name)]
    step.add(
        "change_capture",
        {"before": before.source, "after": after.source},
        **settings,
        values=None if compared == shared and not after.is_open else compared,
        keep=keep,
        repeated_keys="pair",
    )
    code = Column(settings["code_column"], "tinyint", is_nullable=False)
    give_in_key_order(step, after.adding(step.name, [code]), keys)


def difference(step: Step) -> None:
    """A Change Capture with other codes, which keeps the copies."""
    own, links = step.properties, _inputs(step, 2, 2)
    before, after = map(step.exactly, links)
    keys, values = keys_of(own, after), keys_of(own, after, "value")
    names, compares_all = [key.name for key in keys], is_on(own, "allValues")
    if any(key.ignores_case for key in (*keys, *values)):
        raise Unconvertible("PxDifference that ignores case")
    taken = filter(None, (cols.reference(each.derivation) for each in step.output.columns))
    if any(link == links[0].name and name not in names for link, name in taken):
        raise Unconvertible("PxDifference that gives the values from before")
    code = Column(single(own, "diff_name", "diff"), "tinyint", is_nullable=False)
    keep = [kind for kind in _CODES if not is_on(own, f"drop{kind.title()}")]
    step.add(
        "change_capture",
        {"before": before.source, "after": after.source},
        keys=names,
        values=None if compares_all else [each.name for each in values],
        keep=keep,
        code_column=code.name,
        codes={kind: own.number(f"{kind}Code", usual) for kind, usual in _DIFF_CODES.items()},
        repeated_keys="pair",
    )
    if "delete" in keep:
        step.draft.differs(step.name, "A deleted row has the values that it had before.")
    give_in_key_order(step, after.adding(step.name, [code]), keys, {code.name: code.name})


def change_apply(step: Step) -> None:
    before, changes = (step.exactly(link) for link in _inputs(step, 2, 2))
    settings, keys, compared = _changes(step, changes)
    others = before.without([*settings["keys"], *compared])
    if any(changes.carries(column.name) for column in others.columns):
        raise Unconvertible("PxChangeApply that edits only some of the columns")
    sources = {"before": before.source, "changes": changes.source}
    step.add("change_apply", sources, **settings)
    give_in_key_order(step, before.at(step.name), keys)
