"""A format is one module, which only the runs that use it import."""

import shutil
import subprocess
import sys
from pathlib import Path

import headrace

SHOUTED = """
from headrace.connectors.formats.json_lines import JsonLines


class Shouted(JsonLines):
    names = "shouted loud"
    settings = "skip"


FORMAT = Shouted()
"""
RUN = """
import sys, headrace
from headrace.connectors.formats import FORMATS
headrace.run("flow.yaml")
print(*(name for name, module in sys.modules.items() if "FORMAT" in vars(module)))
print(*FORMATS.names())
"""


def test_a_new_module_is_a_format(workspace):
    package = workspace.root / "headrace"
    shutil.copytree(
        Path(headrace.__file__).parent, package, ignore=shutil.ignore_patterns("static")
    )
    (package / "connectors/formats/shouting.py").write_text(SHOUTED)
    workspace.write("in.loud", 'a title\n{"a": 1}\n')
    workspace.flow("""
        source: {type: read_file, path: in.loud, skip: 1}
        target: {type: write_file, from: source, path: out.tsv}
    """)
    said = subprocess.check_output([sys.executable, "-c", RUN], cwd=workspace.root, text=True)
    imported, known = map(str.split, said.splitlines())
    formats = {name.rpartition(".")[2] for name in imported if ".connectors.formats." in name}
    assert formats == {"shouting", "json_lines", "delimited"}
    assert "shouted" in known
    assert workspace.read("out.tsv") == "a\n1\n"
