"""Rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from pathlib import Path

import beckmann_agent
from beckmann_agent import scope

PACKAGE = Path(beckmann_agent.__file__).parent
MODULES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")}


def modules_with(test):
    return {name for name, source in MODULES.items() if any(map(test, ast.walk(ast.parse(source))))}


def test_only_scope_spells_a_folders_name():
    names = "|".join(
        map(re.escape, (*scope.TIER_FOLDERS, scope.DAILY, scope.NOTES, scope.AREAS, scope.PERSONAS, scope.PRIVATE))
    )

    def is_folder(node, pattern):
        return isinstance(node, ast.Constant) and re.fullmatch(pattern, str(node.value))

    def spells(node):
        joined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_folder(node.right, names)
        return joined or is_folder(node, rf"(?:{names})/\S*")

    assert modules_with(spells) == set()


def test_every_exception_is_caught_only_where_a_thread_or_process_ends():
    def swallows(node):
        wide = isinstance(node, ast.ExceptHandler) and ast.unparse(node.type or ast.Name("Exception")).endswith(
            "Exception"
        )
        return wide and not any(isinstance(inner, ast.Raise) for inner in ast.walk(node))

    ends = {"service/pools.py", "service/dispatch.py", "pipeline/delivery/courier.py", "graph/loading/remote.py"}
    ends |= {"cli/hook.py", "sources/converting.py"}
    assert {name for name in modules_with(swallows) if not name.startswith("models/")} <= ends


def test_nothing_reaches_through_the_agent():
    assert [name for name, source in MODULES.items() if "agent.parts" in source] == []
