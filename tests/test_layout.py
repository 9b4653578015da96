"""The package stays easy to find one's way in."""

import ast
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).parent
SOURCE = TESTS.parent / "streams" / "pagetide"
MODULES = {path: ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
PACKAGES = Counter(path.parent for path in MODULES if path.name != "__init__.py")


def test_no_package_has_over_15_modules():
    assert [package for package, modules in PACKAGES.items() if modules > 15] == []


def test_each_package_says_what_it_is_for():
    inits = {path.parent / "__init__.py" for path in MODULES}
    assert [path for path in inits if not ast.get_docstring(MODULES[path])] == []


def test_no_class_name_is_defined_twice():
    nodes = (node for module in MODULES.values() for node in ast.walk(module))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_each_folder_of_tests_is_named_after_a_package():
    folders = {str(path.parent.relative_to(TESTS)) for path in TESTS.rglob("test_*.py")}
    assert {folder for folder in folders if not (SOURCE / folder).is_dir()} == {"chaos", "schemas"}
