import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import faults
import pytest

import headrace
from headrace.operations import sequences
from headrace.operations.confinement import Confinement

DATABASES = ("postgres", "mariadb", "sqlite")
HOSTILE = "x'; drop table t; $(touch owned) ${P}"
HANGS = "type: run_command, command: [sh, -c, 'test -e go || { sleep 600 & echo $! > p; mv p pid; wait; }']"


def copy(name, more=""):
    return f"{{type: run_flow, flow: copy, parameters: {{NAME: \"'{name}'\"}}, {more}}}"


def has_gone(workspace):
    stat = Path("/proc", workspace.read("pid").strip(), "stat")
    try:
        return ") Z " in stat.read_text()
    except OSError:
        return True


def test_flows_run_in_parallel_and_their_counts_steer(bench, workspace):
    run = bench.run(f"""
        a: {copy("a", "outputs: {two: a.rows_written = 2 and a.source = 2}")}
        b: {copy("b")}
        both:
          type: decide
          from: [a.two, b.warning]
          when: b.rows_rejected = 1 and b."source.rejects" = 1
        clean: {{type: decide, from: b.success}}
    """)
    assert bench.ran(run) == {"a", "b", "both"}
    assert workspace.sql("select * from t") == ["1", "2", "3"]
    assert (run.warnings, run.rows["a.target"], run.rows["b.target"]) == (1, 2, 1)
    assert bench.latest("flows/copy.yaml").parent == run.id


@pytest.mark.full
def test_resume_reaches_into_a_nested_sequence_and_repeats_nothing(bench, workspace):
    bench.write(
        f"""
        a: {copy("a")}
        c: {{type: run_flow, from: a, flow: copy, parameters: {{NAME: "${{WHICH}}"}}}}
        note: {{type: set_variables, from: c, values: {{last: c.target}}}}
        """,
        "parameters: {WHICH: {}}\nvariables: {last: {type: integer}}",
        "inner",
    )
    run = bench.failure("""
        inner: {type: run_sequence, sequence: inner, parameters: {WHICH: "'c'"}}
        after: {type: decide, from: inner, when: inner.last = 1 and inner.rows_written = 3}
    """)
    assert "Step inner failed: Step c failed:" in run.error
    assert "c.csv" in run.error
    with pytest.raises(headrace.UsageError, match="Resume that one"):
        bench.resume(bench.latest("sequences/inner.yaml").id)
    workspace.write("c.csv", "id\n9\n")
    assert bench.ran(bench.resume()) == {"inner", "after"}
    assert workspace.sql("select * from t") == ["1", "2", "9"]


@pytest.mark.parametrize(
    "warehouse",
    ["duckdb", *(pytest.param(kind, marks=pytest.mark.full) for kind in DATABASES)],
    indirect=True,
)
def test_sql_takes_values_as_values_and_fills_variables(warehouse, bench):
    warehouse.sql("create table t (v varchar(99), d date)")
    run = bench.run(
        """
        s:
          type: run_sql
          connection: warehouse
          statements: insert into ${T} values (${P}, ${D})
          query: select count(*), max(d) from t where v = ${P}
          into: [n, day]
        ok: {type: decide, from: s, when: s.found and n = 1 and day = D}
        """,
        """
        parameters: {P: {}, D: {type: date, default: 2024-02-29}, T: {type: identifier, default: t}}
        variables: {n: {type: integer}, day: {type: date}}
        """,
        {"P": HOSTILE},
    )
    assert bench.ran(run) == {"s", "ok"}
    assert warehouse.sql("select v from t") == [HOSTILE]


def test_statements_land_together_and_only_once(warehouse, bench):
    warehouse.sql("create table t (v integer)")
    run = bench.failure(
        """
        s:
          type: run_sql
          connection: warehouse
          statements: [insert into t values (1), insert into u values (1), insert into u values (2)]
          query: select v from u
          into: n
        """,
        "variables: {n: {type: integer}}",
    )
    assert warehouse.sql("create table u (v integer)", "select * from t") == []
    with pytest.raises(headrace.RunFailed, match="more than one row"):
        bench.resume(run.id)
    warehouse.sql("delete from u")
    assert bench.steps(bench.resume())["s"].results == {"found": "false"}
    assert warehouse.sql("select * from t") == ["1"]


def test_a_command_gets_values_as_they_are(bench, workspace, monkeypatch):
    monkeypatch.setenv("HEADRACE_SECRET_X", "hunter22")
    run = bench.failure(
        """
        c:
          type: run_command
          command: [sh, -c, 'echo "$1|$V|$HEADRACE_SECRET_X"; exit 3', sh, "${P}"]
          env: {V: "${P}"}
          warning_codes: [3]
        d:
          type: run_command
          from: c.warning
          when: c.exit_code = 3 and c.output = P || '|' || P || '|'
          command: [sh, -c, 'echo no room >&2; exit 4']
        e: {type: run_command, command: [./absent]}
        """,
        "parameters: {P: {}}",
        {"P": HOSTILE},
    )
    steps = bench.steps(run)
    assert steps["d"].error == "sh ended with exit code 4. no room"
    assert "Cannot run ./absent" in steps["e"].error
    assert not (workspace.root / "owned").exists()


def test_a_null_never_becomes_an_empty_argument(bench):
    run = bench.failure("c: {type: run_command, command: [ls, '${v}/']}", "variables: {v: {}}")
    assert "${v} is null" in run.error


def test_a_command_that_is_not_approved_never_runs(bench, workspace):
    with pytest.raises(headrace.RunFailed, match="not yet approved"):
        bench.run("c: {type: run_command, command: [touch, ran], approved: false}")
    assert not (workspace.root / "ran").exists()


def test_confinement_reaches_commands_and_children(bench, workspace):
    project = Confinement(root=workspace.root).open()
    bench.write("c: {type: run_command, command: [touch, ran]}")
    with pytest.raises(headrace.RunFailed, match="admin's consent"):
        sequences.run(sequences.load("main", project))
    bench.write(f"a: {copy('../outside')}")
    with pytest.raises(headrace.RunFailed, match="outside the project"):
        sequences.run(sequences.load("main", project))


def test_a_stop_or_a_time_out_ends_a_command_with_its_children(bench, workspace):
    timer = "w: {type: wait_for_file, path: pid, every: 0.02}\nend: {type: stop, from: w, running: cancel}"
    run = bench.failure(f"c: {{{HANGS}}}\n{timer}")
    assert bench.statuses(run)["c"] == "cancelled"
    bench.wait_until(lambda: has_gone(workspace))
    run = bench.failure(f"c: {{{HANGS}, timeout: 0.3s}}")
    assert run.error == "Step c failed: Stopped by its time-out of 0.3s."


@pytest.mark.parametrize(
    ("how", "status"), [(signal.SIGTERM, "cancelled"), (signal.SIGKILL, "interrupted")]
)
def test_a_stopped_sequence_leaves_no_process_and_resumes(bench, workspace, how, status):
    with bench.start(f"a: {copy('a')}\nc: {{{HANGS}, from: a}}") as process:
        bench.wait_until(lambda: (workspace.root / "pid").exists() or process.poll() is not None)
        process.send_signal(how)
    bench.wait_until(lambda: has_gone(workspace))
    assert bench.latest().status == status
    workspace.write("go", "")
    assert bench.ran(bench.resume()) == {"a", "c"}
    assert workspace.sql("select * from t") == ["1", "2"]


@pytest.mark.parametrize(
    "step",
    [
        copy("a"),
        "{type: run_sql, connection: warehouse, statements: 'insert into t values (1), (2)'}",
        "{type: run_command, command: [sh, -c, 'echo once >> log']}",
    ],
    ids=["flow", "sql", "command"],
)
@pytest.mark.full
def test_work_that_ended_just_before_a_kill_is_not_repeated(bench, workspace, step):
    workspace.sql("create table t (id integer)")
    fault = ["headrace.operations.sequences.scheduler:Scheduler._end", "1", "before", "SIGKILL"]
    command = [sys.executable, faults.__file__, *fault, "run", bench.write(f"a: {step}")]
    assert subprocess.run(command, cwd=workspace.root, check=False).returncode == -signal.SIGKILL
    assert bench.ran(bench.resume()) == {"a"}
    if "command" in step:
        assert workspace.read("log") == "once\n"
    else:
        assert workspace.sql("select * from t") == ["1", "2"]


@pytest.mark.full
def test_resume_first_finishes_a_childs_publishing(bench, workspace, monkeypatch):
    workspace.flow(
        """
        source: {type: read_file, path: a.csv}
        table: {type: write_table, from: source, connection: warehouse, table: t, action: create_if_missing}
        file: {type: write_file, from: source, path: out.csv}
        """,
        name="flows/two.yaml",
    )
    plant = "faults.plant('headrace.connectors.folder:LocalStore.publish', 1, 'before', 'SIGKILL')"
    site = workspace.write("site/sitecustomize.py", f"import faults\n{plant}\n").parent
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{site}{os.pathsep}{Path(faults.__file__).parent}")
        run = bench.failure("a: {type: run_flow, flow: two}")
    assert "by signal 9" in run.error
    assert workspace.sql("select * from t") == ["1", "2"]
    assert bench.steps(bench.resume())["a"].run == bench.steps(run)["a"].run
    assert workspace.read("out.csv") == "id\n1\n2\n"
    assert workspace.sql("select * from t") == ["1", "2"]


def test_the_command_line(bench, workspace):
    bench.write("w: {type: wait_for_file, path: ok, timeout: 0}")
    assert workspace.command("compile", "main").returncode == 0
    done = workspace.command("run", "main", "--json")
    assert (done.returncode, json.loads(done.stdout)["steps"]) == (1, {"w": "failed"})
    workspace.write("ok", "")
    assert workspace.command("resume").returncode == 0
    assert bench.latest().status == "succeeded"


@pytest.mark.full
def test_the_demos_sequence(tmp_path):
    project, _ = headrace.create_demo(tmp_path / "demo")
    run = sequences.run(sequences.load("nightly", project))
    ran = {each.key for each in sequences.steps(run.id, project=project) if each.run}
    assert (ran, run.warnings) == ({"products", "sales", "mortgages"}, 0)


@pytest.mark.full
@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
def test_a_time_out_cancels_a_statement_in_its_database(warehouse, bench):
    warehouse.sql("create table t (v bigint)")
    series = "generate_series(1, 100000)"
    slow = f"insert into t select count(*) from {series} a(x), {series} b(y), {series} c(z) where x + y + z = 7"
    run = bench.failure(
        f"s: {{type: run_sql, connection: warehouse, timeout: 3s, statements: '{slow}'}}"
    )
    assert run.error == "Step s failed: Stopped by its time-out of 3s."
    assert warehouse.sql("alter table t add w integer", "select * from t") == []


@pytest.mark.full
@pytest.mark.parametrize("kind", ["s3", "sftp"])
def test_a_loop_hands_a_stores_files_to_a_flow(bench, workspace, server, kind):
    with server(kind).new_store() as settings:
        server(kind).put(settings, "top/in/a.csv", b"id\n1\n")
        folder = "/".join(filter(None, (settings.get("folder"), "top")))
        connections = {"drop": settings | {"folder": folder}}
        workspace.write("headrace.yaml", json.dumps({"format": 1, "connections": connections}))
        workspace.flow(
            "source: {type: read_file, connection: drop, path: '${F}'}\n"
            "target: {type: write_file, from: source, path: out.csv}",
            "parameters: {F: {}}",
            "flows/fetch.yaml",
        )
        bench.run("""
            gone: {type: wait_for_file, connection: drop, path: in/busy, until: vanishes}
            here: {type: wait_for_file, from: gone, connection: drop, path: in/*.csv}
            l: {type: loop, from: here, connection: drop, files: in}
            f: {type: run_flow, from: l.each, flow: fetch, parameters: {F: l.value}}
        """)
    assert workspace.read("out.csv") == "id\n1\n"


def test_a_flows_totals_include_its_subflows(bench, workspace):
    saving = "rows: {type: subflow_input}\nsave: {type: write_file, from: rows, path: saved.csv}"
    workspace.flow(f"{saving}\ndone: {{type: subflow_output, from: rows}}", name="flows/part.yaml")
    workspace.flow(
        """
        rows: {type: constant_rows, columns: {N: integer}, rows: [[1], [2]]}
        part: {type: subflow, from: rows, flow: flows/part.yaml}
        """,
        name="flows/whole.yaml",
    )
    run = bench.run("""
        load: {type: run_flow, flow: whole}
        after: {type: decide, from: load, when: load.rows_read = 2 and load.rows_written = 2}
    """)
    assert bench.ran(run) == {"load", "after"}


@pytest.mark.parametrize("is_projects", [False, True])
def test_totals_follow_a_subflow_that_a_default_names(bench, workspace, is_projects):
    workspace.flow(
        "rows: {type: constant_rows, columns: {N: integer}, rows: [[1], [2]]}\n"
        "save: {type: write_file, from: rows, path: saved.csv}",
        name="flows/inner.yaml",
    )
    if is_projects:
        workspace.write("headrace.yaml", "format: 1\nparameters: {WHICH: inner}\n")
    workspace.flow(
        "inner: {type: subflow, flow: 'flows/${WHICH}.yaml'}",
        f"parameters: {{WHICH: {{default: {'other' if is_projects else 'inner'}}}}}",
        name="flows/middle.yaml",
    )
    workspace.flow("part: {type: subflow, flow: flows/middle.yaml}", name="flows/whole.yaml")
    run = bench.run("""
        load: {type: run_flow, flow: whole}
        after: {type: decide, from: load, when: load.rows_read = 2 and load.rows_written = 2}
    """)
    assert bench.ran(run) == {"load", "after"}
