import ast
import runpy
from pathlib import Path

import qstride as qs

STUBS = Path(qs.__file__).with_name("_core.pyi").read_text()


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(body):
    return public(node.name for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef))


def test_the_gate_methods_follow_the_gate_table():
    script = runpy.run_path(Path(__file__).parents[2] / "scripts/update_stubs.py")
    assert script["updated"](STUBS) == STUBS, "run scripts/update_stubs.py, and install again"


def test_the_stubs_declare_what_the_module_has():
    body = ast.parse(STUBS).body
    assert declared(body) == public(dir(qs._core)) == public(qs.__all__) - {"tensor"}
    for node in body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            assert declared(node.body) == public(vars(getattr(qs, node.name))), node.name
