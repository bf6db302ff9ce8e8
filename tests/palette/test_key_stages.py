"""Stages that hand out keys: `surrogate_key` and `dynamic_lookup`."""

import random

import pytest

import headrace

STREAM = {"stream": "rows", "reference": "known"}


@pytest.fixture
def three(rig):
    rig.source("rows", {"V": "varchar"}, "c", "null", "c")
    return rig


def keys(rig, output="k"):
    return [int(row.rpartition("|")[2]) for row in rig.run(output)[output]]


def test_keys_go_on_only_after_a_published_load(three):
    three.add("k", "surrogate_key", "rows", column="ID", start=10, step=5)
    assert three.run("k")["k"] == ["c|10", "null|15", "c|20"]
    assert len(headrace.preview(three.flow("k"), "k").texts()) == 3
    three.add("bad", "check", "k", rules={"never": "ID < 0"})
    with pytest.raises(headrace.RunFailed):
        three.run("bad")
    three.add("bad", "filter", "k", where="false")
    assert keys(three) == [25, 30, 35]
    three.source("rows", {"V": "varchar"})
    assert keys(three) == []
    assert [each.position for each in headrace.show_state(three.flow("k"))] == ["35"]


def test_the_last_key_can_be_set_and_reset(three):
    three.add("k", "surrogate_key", "rows", column="ID")
    headrace.set_state(three.flow("k"), 99)
    assert keys(three) == [100, 101, 102]
    with pytest.raises(headrace.UsageError, match="The last key does not suit"):
        headrace.set_state(three.flow("k"), "soon")
    headrace.reset_state(three.flow("k"))
    assert keys(three) == [1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"restart": True}, [1, 2, 3, 1, 2, 3]),
        ({"start": 3, "end": 4, "cycle_to": 1}, [3, 4, 1, 2, 3, 4]),
        ({"end": 3, "cycle_to": 2}, [1, 2, 3, 2, 3, 2]),
        ({"start": 0, "step": -2}, [0, -2, -4, -6, -8, -10]),
    ],
)
def test_two_runs(three, settings, expected):
    three.add("k", "surrogate_key", "rows", column="ID", **settings)
    assert keys(three) + keys(three) == expected


@pytest.mark.parametrize("settings", [{"end": 4}, {"start": 2**63 - 4}])
def test_running_out_fails_the_run(three, settings):
    three.add("k", "surrogate_key", "rows", column="ID", **settings)
    assert len(keys(three)) == 3
    with pytest.raises(headrace.RunFailed, match="the keys have run out: 1 left"):
        keys(three)


def test_a_named_sequence_is_shared_by_stages_and_flows(three):
    for name in "ab":
        three.add(name, "surrogate_key", "rows", column="ID", sequence="party")
    result = three.run("a", "b")
    assert (result["a"][-1], result["b"][0]) == ("c|3", "c|4")
    other = """
        rows: {type: read_file, path: rows.csv, columns: [V]}
        k: {type: surrogate_key, from: rows, column: N, sequence: party}
        out: {type: write_file, from: k, path: other.csv}"""
    headrace.run(three.workspace.flow(other, name="other.yaml"))
    assert three.workspace.read("other.csv") == "V,N\nc,7\n,8\nc,9\n"


def test_a_new_file_name_or_stage_name_restarts_no_keys(workspace):
    workspace.write("rows.csv", "V\na\n")
    for day in (1, 2):
        workspace.run(f"""
            rows: {{type: read_file, path: rows.csv}}
            k{day}: {{type: surrogate_key, from: rows, column: N}}
            out: {{type: write_file, from: k{day}, path: day{day}.csv}}""")
    assert workspace.read("day2.csv") == "V,N\na,2\n"


def modelled(known, rows, insert, update, nulls_match):
    cache = {key: (value, number) for key, value, number in known if key or nulls_match}
    highest = max(number for _, _, number in known)
    for key, value in rows:
        before, number = cache.get(key, (None, None))
        code = 0
        if key not in cache and insert:
            code, number = 1, (highest := highest + 1)
        elif key in cache and update and value != before:
            code = 2
        if code and (key or nulls_match):
            cache[key] = value, number
        yield key, value, number, before, code


def line(values):
    return "|".join("null" if value is None else str(value) for value in values)


@pytest.mark.parametrize(
    ("insert", "update", "nulls_match"), [(1, 1, 0), (1, 1, 1), (1, 0, 0), (0, 1, 1)]
)
def test_a_dynamic_lookup_acts_as_a_cache_would(rig, insert, update, nulls_match):
    choose = random.Random(7).choice
    rows = [(choose([1, 2, 3, 4, 5, None]), choose(["a", "b", None])) for _ in range(60)]
    known = [(1, "a", 7), (2, None, 3), (None, "b", 4)]
    rig.source("rows", {"K": "integer", "V": "varchar"}, *map(line, rows))
    rig.source("known", {"K": "integer", "V": "varchar", "N": "integer"}, *map(line, known))
    settings = {"insert": bool(insert), "update": bool(update), "nulls_match": bool(nulls_match)}
    rig.add(
        "d", "dynamic_lookup", STREAM, keys="K", surrogate_key="N", before_prefix="_", **settings
    )
    assert rig.run("d")["d"] == list(map(line, modelled(known, rows, insert, update, nulls_match)))


def test_a_value_that_the_reference_cannot_hold_teaches_it_nothing(rig):
    rig.source("rows", {"K": "integer", "V": "varchar"}, "1|long", "1|ok", "1|ok")
    rig.source("known", {"K": "integer", "V": "varchar(2)", "N": "integer"})
    rig.add("d", "dynamic_lookup", STREAM, keys="K", surrogate_key="N")
    result = rig.run("d", "d.rejects")
    assert result["d"] == ["1|ok|1|1", "1|ok|1|0"]
    assert [row[:9] for row in result["d.rejects"]] == ["1|long|V:"]
    rig.source("known", {"K": "integer", "V": "varchar", "N": "integer"}, "5|a|1", "5|b|2")
    with pytest.raises(headrace.RunFailed, match="several reference rows have K = 5"):
        rig.run("d")


def test_keys_follow_the_order_of_many_batches(workspace):
    count = 400_000
    workspace.write("rows.csv", "N\n" + "".join(f"{n}\n" for n in range(count)))
    workspace.run("""
        rows: {type: read_file, path: rows.csv, columns: {N: integer}}
        odd: {type: filter, from: rows, where: N % 2 = 1}
        k: {type: surrogate_key, from: odd, column: K, step: 2}
        out: {type: write_file, from: k, path: out.csv}""")
    assert workspace.read("out.csv").split() == ["N,K", *(f"{n},{n}" for n in range(1, count, 2))]


def test_a_dynamic_lookup_says_what_to_do_with_a_column_that_both_inputs_have(rig):
    columns = {"id": "integer", "name": "varchar", "loaded": "date"}
    rig.source("new", columns, "1|Ann|2024-02-01")
    rig.source("old", columns, "1|Ann|2024-01-01")
    inputs, settings = {"stream": "new", "reference": "old"}, {"keys": ["id"], "values": ["name"]}
    rig.add("found", "dynamic_lookup", inputs, **settings)
    with pytest.raises(headrace.RunFailed, match=r"Both inputs have loaded.*`also_stores`"):
        rig.run("found")
    rig.add("found", "dynamic_lookup", inputs, also_stores=["loaded"], **settings)
    assert rig.run("found")["found"] == ["1|Ann|2024-02-01|0"]
