"""The manual's examples run, and the stubs describe the compiled module."""

import ast
import re
import runpy
import shutil
from pathlib import Path

import pytest

import polyak
from polyak import _polyak
from support import PACKAGE, RANDHIE, ROOT

MANUAL = [ROOT / "README.md", PACKAGE / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The page on PyTorch runs with the tests that have it installed.
PAGES = [
    str(page.relative_to(ROOT))
    for page in MANUAL
    if "```python" in page.read_text(encoding="utf-8") and page.name != "torch.md"
]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run_and_print_what_it_shows(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "tests/data").mkdir(parents=True)
    shutil.copy(RANDHIE, tmp_path / "tests/data")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.S | re.M)
    assert examples
    names = {"__name__": "__main__"}
    for code, shown in examples:
        exec(compile(code, page, "exec"), names)
        printed = capsys.readouterr().out
        assert not shown or printed.split() == shown.split()


def test_the_stalled_network_leaves_when_predicted(capsys):
    runpy.run_path(PACKAGE / "examples/stalled_network.py", run_name="__main__")
    assert "is at a saddle" in capsys.readouterr().out


def test_the_stubs_ship_and_name_what_is_compiled():
    folder = Path(polyak.__file__).parent
    assert (folder / "py.typed").exists()

    def check(declarations, compiled):
        declared = {it.name: it for it in declarations if hasattr(it, "name")}
        public = {name for name in vars(compiled) if not name.startswith("_")} - {"VERSION"}
        assert {name for name in declared if not name.startswith("_")} == public
        for name, declaration in declared.items():
            if isinstance(declaration, ast.ClassDef):
                check(declaration.body, getattr(compiled, name))

    stubs = [ast.parse(stub.read_text(encoding="utf-8")) for stub in folder.rglob("*.pyi")]
    check([declaration for stub in stubs for declaration in stub.body], _polyak)
