"""Run the named benchmarks, or list them. Each is a module here with a `main(arguments)`."""

import ast
import importlib
import sys
from pathlib import Path

from benchmarks.common import MissingInputError


def available() -> dict[str, str]:
    found = {}
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            found[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return found


def run(arguments: list[str]) -> int:
    benchmarks = available()
    name, *rest = arguments or ["all"]
    if name != "all" and name not in benchmarks:
        print("usage: scripts/bench [all | NAME [OPTION...]]\n")
        print("\n".join(f"  {name:<12} {summary}" for name, summary in benchmarks.items()))
        return 0 if name in ("-h", "--help") else 2
    for chosen in benchmarks if name == "all" else [name]:
        print(f"{chosen}: {benchmarks[chosen]}", flush=True)
        try:
            importlib.import_module(f"benchmarks.{chosen}").main(rest)
        except MissingInputError as reason:
            print(f"  skipped: {reason}")
    return 0


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
