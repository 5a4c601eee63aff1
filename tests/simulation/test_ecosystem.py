"""The files and command lines for OMNeT++'s own tools."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

from tunnelsim.analysis_files import analysis_path, analysis_text
from tunnelsim.common.paths import NED_FOLDERS, ROOT
from tunnelsim.run.opening import opening_command, plan_opening
from tunnelsim.simulator.scave import load_scave
from tunnelsim.study.study import built_in_studies

every_study = pytest.mark.parametrize("study", built_in_studies(), ids=lambda study: study.name)


@pytest.fixture
def shell(simulator):
    """The environment that the setenv scripts leave."""
    return os.environ | {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), str(simulator.omnetpp / "bin"), os.environ["PATH"]]),  # noqa: PTH120
        "PYTHONPATH": str(simulator.omnetpp / "python"),
        "INET_ROOT": str(simulator.inet),
        "__omnetpp_root_dir": str(simulator.omnetpp),
        "MPLBACKEND": "agg",
    }


@every_study
def test_the_anf_is_current(study):
    assert analysis_path(study).read_text() == analysis_text(study), "run python -m tunnelsim.analysis_files"


@every_study
@pytest.mark.usefixtures("require_features_of_study")
def test_opp_charttool_exports_every_chart(simulator, monkeypatch, tmp_path, study):
    """It runs in this process, because its imports take longer than a study's charts."""
    folder = tmp_path / "simulations" / study.name
    plan = plan_opening(simulator, study, [], None)
    subprocess.run(
        opening_command(plan, folder / "results", "Cmdenv"), cwd=plan.folder, capture_output=True, check=True
    )
    shutil.copy(ROOT / "simulations/study_chart.py", folder.parent)
    shutil.copy(ROOT / "simulations/.project", folder.parent)
    anf = shutil.copy(analysis_path(study), folder)
    load_scave(simulator, "analysis")
    monkeypatch.setenv("__omnetpp_root_dir", str(simulator.omnetpp))
    monkeypatch.setattr(sys, "argv", ["opp_charttool", "imageexport", "-f", "png", str(anf)])
    monkeypatch.chdir(folder)
    with matplotlib.rc_context({"backend": "agg"}):
        runpy.run_path(simulator.omnetpp / "bin/opp_charttool", run_name="__main__")
    assert len(list(tmp_path.rglob("*.png"))) == len(ElementTree.parse(anf).findall("charts/chart")) > 0


@pytest.mark.parametrize(("program", "runs"), [("opp_run", 1), ("opp_runall", 3)])
def test_the_manuals_command_lines_run(simulator, shell, tmp_path, program, runs):
    line = re.search(rf"^{program} .*", (ROOT / "docs/tools.md").read_text(), re.MULTILINE)[0]
    line = line.replace("opp_run ", f"{simulator.opp_run.name} ") + f" --result-dir={shlex.quote(str(tmp_path))}"
    process = subprocess.run(
        line, shell=True, env=shell, cwd=ROOT / "simulations/nested-depth", capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert len(list(tmp_path.glob("*.sca"))) == runs


@pytest.mark.installation
def test_opp_repl_loads_the_project_and_runs_an_example(simulator, shell, tmp_path):
    python = os.environ.get("OPP_REPL_PYTHON", "python3.12")  # it runs on no older one
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", "opp_repl[chart,optimize]"], check=True)
    script = f"""
import IPython.terminal.interactiveshell
from opp_repl import *
load_opp_file("@opp")
project = load_opp_file({str(ROOT / "tunnelsim.opp")!r})
results = run_simulations(simulation_project=project, working_directory_filter="examples/campus", build=False,
                          mode={simulator.mode!r}, append_args=["--result-dir={tmp_path}"])
print("outcome", results.result)
"""
    process = subprocess.run(
        [tmp_path / "venv/bin/python", "-c", script], env=shell, cwd=tmp_path, capture_output=True, text=True
    )
    assert "outcome DONE" in process.stdout, process.stdout + process.stderr


def test_the_ides_files_agree_with_the_makefile():
    makefile = shlex.split((ROOT / "src/library.mk").read_text().partition("opp_makemake")[2].partition("\n\t$")[0])
    ide = ElementTree.parse(ROOT / ".oppbuildspec").find("dir[@path='src']").get("makemake-options").split()
    shared = {"--deep", "--make-so", "-DINET_IMPORT", "-I."}
    assert shared <= set(ide) & set(makefile)
    for output in ("-o", "-O"):
        assert ide[ide.index(output) + 1] == makefile[makefile.index(output) + 1]

    assert {ROOT / line for line in (ROOT / ".nedfolders").read_text().split()} >= set(NED_FOLDERS)
    assert ElementTree.parse(ROOT / ".project").findtext("projects/project") == "inet"
    targets = {
        builder.get("incrementalBuildTarget") for builder in ElementTree.parse(ROOT / ".cproject").iter("builder")
    }
    assert targets == {"library"}
    assert "\nlibrary:" in (ROOT / "Makefile").read_text()


def test_the_citation_has_the_packages_version_and_licence():
    citation, project = (ROOT / "CITATION.cff").read_text(), (ROOT / "pyproject.toml").read_text()
    for key in ("version", "license"):
        assert f"\n{key}: " + re.search(rf'^{key} = "(.*)"', project, re.MULTILINE)[1] + "\n" in citation
