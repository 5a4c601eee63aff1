"""tests/run-other-compiler, on a project of a few lines."""

import shutil
import subprocess

import pytest

from tunnelsim.common.paths import ROOT

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ("g++", "clang++"))), reason="needs g++ and clang++")
ONLY_GCC_REFUSES = "#ifndef __clang__\n#error\n#endif\n"
ONLY_CLANG_WARNS = "namespace { const int unused = 1; }\n"


@pytest.mark.parametrize(
    ("toolchain", "name", "text", "passes"),
    [
        ("clang", "src/tunnelsim/net/B.cc", ONLY_GCC_REFUSES, False),
        ("clang", "src/tunnelsim/net/B.cc", "void f() { int unused; }\n", False),
        ("gcc", "src/tunnelsim/net/B.cc", ONLY_GCC_REFUSES, True),
        ("gcc", "src/tunnelsim/net/B.cc", ONLY_CLANG_WARNS, False),
        ("clang", "tests/unit/BTest.cc", ONLY_CLANG_WARNS, False),
        ("gcc", "examples/mine/B.cc", ONLY_CLANG_WARNS, False),
    ],
)
def test_a_fault_that_only_the_other_compiler_sees_fails(tmp_path, monkeypatch, toolchain, name, text, passes):
    files = {"src/tunnelsim/net/A.cc": "int a;", "src/tunnelsim/protocol/C.cc": "", "bench/D.cc": ""}
    files |= {"examples/mine/E.cc": "", name: text}
    for path, content in (files | {"omnetpp/Makefile.inc": f"TOOLCHAIN_NAME = {toolchain}\n"}).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    (tmp_path / "tests").mkdir(exist_ok=True)
    for script in ("src/write-unit", "tests/write-units", "tests/plain-folders"):
        shutil.copy(ROOT / script, tmp_path / script)
    monkeypatch.setenv("CXX", "g++")
    command = [ROOT / "tests/run-other-compiler", "1", "omnetpp", "inet"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode == 0) == passes, process.stderr
    assert (f"{name}:" in process.stderr) != passes
