"""The examples for cron, Airflow and CI run as they are printed, short of those systems."""

import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from commands.test_guides import blocks
from cronsim import CronSim
from ruamel.yaml import YAML
from workspace import EMBEDDED

PAGE, PROGRAMS = "orchestration.md", Path(sys.executable).parent
STAGES = """
rows: {type: constant_rows, columns: {ID: integer}, rows: [[1]]}
dated: {type: transform, from: rows, columns: {Day: "${day}"}}
load: {type: write_table, from: dated, connection: warehouse, table: orders, action: create}
"""
TEST = "format: 1\nflow: orders\nparameters: {day: 2024-06-01}\nexpect: {load: [[1, 2024-06-01]]}\n"


@pytest.fixture
def example(workspace):
    workspace.write("headrace.yaml", f"{EMBEDDED}environments: {{prod: {{}}}}\n")
    top = "parameters: {day: {type: date, default_expr: current_date}}"
    workspace.flow(STAGES, top, "flows/orders.yaml")

    def placed(language):
        text = blocks(PAGE, language)[0].replace("/opt/etl/.venv/bin", str(PROGRAMS))
        return re.sub("/opt/etl|/var/log", lambda _: str(workspace.root), text)

    return placed


def shell(command, folder, variables):
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_crontabs_line(workspace, example):
    *times, command = example("cron").split(maxsplit=5)
    assert next(CronSim(" ".join(times), datetime(2024, 6, 1))) == datetime(2024, 6, 1, 2, 15)
    assert "%" not in command.replace(r"\%", "")
    days = {str(datetime.now(UTC).date())}
    shell(command.replace(r"\%", "%"), "/", {"PATH": "/usr/bin:/bin", "TZ": "UTC"})
    assert set(workspace.sql("select day from orders")) <= {*days, str(datetime.now(UTC).date())}
    assert "succeeded" in workspace.read("etl.log")


def test_the_dags_task(workspace, example, monkeypatch):
    task = {}
    stand_in = SimpleNamespace(
        DAG=lambda *_, **__: nullcontext(), BashOperator=task.update, datetime=datetime
    )
    for module in ("pendulum", "airflow.sdk", "airflow.providers.standard.operators.bash"):
        monkeypatch.setitem(sys.modules, module, stand_in)
    exec(example("python"), {})
    filled = {"{{ ts }}": "2025-03-04T00:00:00+00:00", "{{ conn.warehouse.password }}": "a $b"}
    variables = os.environ | {name: filled[text] for name, text in task["env"].items()}
    last_line = shell(task["bash_command"], task["cwd"], variables).splitlines()[-1]
    assert json.loads(last_line)["rows"]["load"] == 1
    assert workspace.sql("select day from orders") == ["2025-03-04"]


def test_the_ci_jobs_steps(workspace, example):
    workspace.write("tests/orders.yaml", TEST)
    workspace.flow("a: {type: subflow_input}", "parameters: {least: {}}", "flows/part.yaml")
    steps = YAML(typ="safe").load(example("yaml"))["jobs"]["flows"]["steps"]
    for command in (each["run"] for each in steps if each.get("run", "").startswith("headrace")):
        shell(command, workspace.root, {"PATH": str(PROGRAMS)})
    (case,) = ElementTree.parse(workspace.root / "report.xml").iter("testcase")
    assert list(case) == []
    assert not (workspace.root / "warehouse.duckdb").exists()
