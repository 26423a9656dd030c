"""The manual's examples run and its links lead somewhere, and every public name is described and typed."""

import ast
import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ndrange as nd
from tests.api.test_c_programs import build, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STUBS = ast.parse(Path(nd.__file__).with_name("_core.pyi").read_text())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def each_page_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each_page_with("python")
def test_the_python_examples_run_and_print_what_is_shown(run_python, page):
    code = "\n".join(blocks(page, "python"))
    result = run_python(code)
    assert result.stderr == ""
    for shown in *blocks(page, "text"), *re.findall(r"print\(.*\)  # (.*)", code):
        assert re.search(re.sub(r"(?<=width\\ )\d+", r"\\d+", re.escape(shown)), result.stdout)  # CPUs differ


@each_page_with("c")
def test_the_c_examples_run(tmp_path, page):
    for code in blocks(page, "c"):
        (tmp_path / "example.c").write_text(code)
        (shown,) = re.findall(r"printf\(.*\); // (.*)", code)
        assert run(build(tmp_path / "example", tmp_path / "example.c")) == shown + "\n"


def test_the_commands_that_build_a_c_program(tmp_path):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = ["sh", "-ec", blocks(ROOT / "docs/c.md", "sh")[0]]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True)
    assert "the sum is 1498500" in output


def test_the_packages_own_example():
    results = doctest.testmod(nd)
    assert results.attempted and not results.failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    for page in *PAGES, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md":
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"| [docs/{page.name}]" not in PAGES[0].read_text()] == []


def test_the_manual_mentions_every_public_name():
    text = "".join(page.read_text() for page in PAGES)
    assert {name for name in nd.__all__ if not re.search(rf"`(nd\.)?{name}\b", text)} == {"load_ipython_extension"}


def stubbed(owner):
    (stub,) = (each for each in STUBS.body if getattr(each, "name", None) == owner.__name__)
    attributes = {each.target.id for each in stub.body if isinstance(each, ast.AnnAssign)}
    return attributes | {each.name for each in stub.body if isinstance(each, ast.FunctionDef)}


def check_function(function):
    signature = inspect.signature(function)
    untyped = {name for name, each in signature.parameters.items() if each.annotation is each.empty}
    assert untyped <= {"self", "cls"} and signature.return_annotation is not signature.empty, function


@pytest.mark.parametrize("name", nd.__all__)
def test_a_public_name_has_a_docstring_and_a_type(name):
    value = getattr(nd, name)
    assert value.__doc__
    if not inspect.isclass(value):
        check_function(value)
        return
    owners = [each for each in value.__mro__ if each.__module__.startswith("ndrange")]
    described = " ".join(each.__doc__ or "" for each in owners)
    for owner in owners:
        for member in (each for each in {*vars(owner), *inspect.get_annotations(owner)} if each[0] != "_"):
            found = getattr(owner, member, None)
            function = getattr(found, "fget", found)
            assert f"`{member}`" in described if found is None else found.__doc__, member
            if inspect.isroutine(function) and hasattr(function, "__annotations__"):
                check_function(function)
            else:
                assert member in inspect.get_annotations(owner) or member in stubbed(owner), member


def test_objects_have_no_undeclared_attributes(ints, queue):
    x = np.zeros((2, 2), np.int32)
    trace = ints.iota.trace(x, global_size=4)
    made = queue, queue.context, queue.device, ints.iota, nd.Image(x), nd.Sampler(), nd.Buffer(x), nd.Buffer(x).map()
    for each in *made, trace, trace.draw(), ints.iota.explain(x, global_size=4):
        declared = {name for owner in type(each).__mro__ for name in inspect.get_annotations(owner)}
        assert {name for name in vars(each) if name[0] != "_"} <= declared
