"""Runs a drawn flow, and holds it to the model."""

import json
from collections import Counter

import pytest
from promises.flow_model.flows import REASON
from promises.flow_model.values import CHAR, DOUBLE, Padded, spelled

import headrace


def write(flow, sources, targets):
    """The flow's file, once its sources are in place."""
    sources.clear_sources()
    targets.clear_targets()
    stages = {each.link.name: sources.source(each, flow.random) for each in flow.sources}
    stages |= flow.stages
    for number, name in enumerate(flow.targets):
        stages |= targets.target(f"target{number}", flow.links[name])
    lines = (f"  {name}: {json.dumps(stage)}\n" for name, stage in stages.items())
    return sources.workspace.write("flow.yaml", "format: 1\nstages:\n" + "".join(lines))


def _as_texts(rows, link):
    """A double may have any spelling that reads back as itself."""
    forms = [float if own == DOUBLE else spelled for own in link.types.values()]
    return [
        tuple(
            None if value is None else form(value) for form, value in zip(forms, row, strict=True)
        )
        for row in rows
    ]


def _with_padding(rows, link):
    """Databases fill a `char(n)`, and a group may show any of its spellings."""
    padded = [own == CHAR for own in link.types.values()]
    return [
        tuple(
            Padded(str(v)) if p and v is not None else v for p, v in zip(padded, row, strict=True)
        )
        for row in rows
    ]


def check(flow, path, targets, **options):
    """Gives the reasons of the rejected rows, which the model does not word."""
    if flow.failing:
        with pytest.raises(headrace.RunFailed) as raised:
            headrace.run(path, **options)
        assert "bad row" in str(raised.value) and not raised.value.is_usage, raised.value
        assert targets.published() == {}
        return Counter()
    run = headrace.run(path, **options)
    counts = {name: len(link.rows) for name, link in flow.links.items()}
    assert {name: run.rows.get(name, 0) for name in counts} == counts
    published, reasons = targets.published(), Counter()
    for number, name in enumerate(flow.targets):
        link, (names, rows) = flow.links[name], published[f"target{number}"]
        if name.endswith(".rejects"):
            assert names.pop() == REASON
            assert all(row[-1] for row in rows)
            reasons.update(rows)
            rows = [row[:-1] for row in rows]
        assert [each.lower() for each in names] == [each.lower() for each in link.types], name
        wanted = [tuple(row[column] for column in link.types) for row in link.rows]
        if targets.holds_texts:
            rows, wanted = _as_texts(rows, link), _as_texts(wanted, link)
        rows, wanted = _with_padding(rows, link), _with_padding(wanted, link)
        arranged = list if link.is_ordered else Counter
        assert arranged(rows) == arranged(wanted), name
        assert run.rows[f"target{number}"] == len(wanted)
    return reasons
