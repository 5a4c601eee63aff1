"""Finds an installed OMNeT++ and INET.

The Makefile needs this module before any package is installed, so it and its imports use the standard library alone.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.simulator.opp_env_workspace import (
    RUN_VARIABLES,
    installed_by_opp_env,
    installing_advice,
    opp_env_environment,
    uses_nix,
)
from tunnelsim.simulator.requirements import (
    INET,
    INET_VERSION,
    OMNETPP,
    OMNETPP_SERIES,
    inet_version,
    omnetpp_version,
    require_features,
    wrong_versions,
)

_EXTENSIONS = (".so", ".dylib", ".dll")


class NoSimulatorError(UserError):
    """There is no built OMNeT++ with a built INET."""


@dataclass(frozen=True)
class Simulator:
    """An installation, in one build mode."""

    omnetpp: Path
    inet: Path
    mode: str = "release"

    @property
    def suffix(self) -> str:
        """What OMNeT++ appends to the names of binaries in this mode."""
        return "_dbg" if self.mode == "debug" else ""

    @property
    def opp_run(self) -> Path:
        """The simulation runner."""
        return self.omnetpp / "bin" / ("opp_run_dbg" if self.mode == "debug" else "opp_run_release")

    @property
    def is_built_with_nix(self) -> bool:
        """Whether opp_env has installed it with Nix's compiler, Python and libraries."""
        return installed_by_opp_env(self.omnetpp) and uses_nix(self.omnetpp.parent)

    def versions(self) -> dict[str, str]:
        """As the two installations state them."""
        return {"omnetpp": omnetpp_version(self.omnetpp), "inet": inet_version(self.inet)}

    def environment(self) -> dict[str, str]:
        """All the variables with which to compile against it, or to start one of its programs on this machine."""
        return opp_env_environment(self.omnetpp, self.inet) if installed_by_opp_env(self.omnetpp) else dict(os.environ)

    def run_command(self) -> list[str]:
        """Starts opp_run from any shell, so that a cluster's worker needs no opp_env of its own."""
        environment = self.environment() if installed_by_opp_env(self.omnetpp) else {}
        variables = [f"{name}={environment[name]}" for name in RUN_VARIABLES if environment.get(name)]
        if sanitizer := os.environ.get("TUNNELSIM_SANITIZER"):
            variables.append(f"LD_PRELOAD={sanitizer}")
        return ["/usr/bin/env", *variables, str(self.opp_run)] if variables else [str(self.opp_run)]

    def binaries(self) -> list[Path]:
        """The files whose code decides a run's results."""
        kernel = [self.omnetpp / "lib" / f"opp{name}" for name in ("sim", "envir", "cmdenv", "nedxml", "common")]
        libraries = (library_file(name, self.suffix) for name in (*kernel, self.inet / "src/INET"))
        return [self.opp_run, *filter(None, libraries)]

    def python(self) -> str:
        """An interpreter that can load omnetpp.scave, which is compiled for one version of Python."""
        own = self.omnetpp / ".venv/bin/python3"
        if own.exists():
            return str(own)
        if self.is_built_with_nix:
            return shutil.which("python3", path=self.environment()["PATH"]) or sys.executable
        versions = self.scave_pythons("") or self.scave_pythons(self.suffix)
        if versions and f"3.{sys.version_info.minor}" not in versions:
            return shutil.which(f"python{versions[0]}") or sys.executable
        return sys.executable

    def scave_pythons(self, suffix: str) -> list[str]:
        """The versions of Python for which omnetpp.scave is compiled, in the mode with that suffix."""
        files = sorted((self.omnetpp / "python").rglob(f"scave_bindings{suffix}.cpython-3*"))
        return [f"3.{match[1]}" for file in files if (match := re.search(r"\.cpython-3(\d+).*\.(so|pyd)$", file.name))]


def find_simulator() -> Simulator:
    """The located one, if its versions and INET's features are those that the model needs."""
    simulator = locate_simulator()
    if wrong := wrong_versions(simulator.omnetpp, simulator.inet):
        leaving = "\nThen use a shell in which INET_ROOT is not set." if _in_environment() else ""
        raise UserError(
            f"tunnelsim needs OMNeT++ {OMNETPP_SERIES} and INET {INET_VERSION}, but {' and '.join(wrong)}.\n"
            f"{installing_advice(_workspace(), simulator.mode)}{leaving}"
        )
    require_features(simulator.inet)
    return simulator


def locate_simulator() -> Simulator:
    """The one in the environment, else the one in the workspace. $TUNNELSIM_MODE picks the build mode."""
    mode = os.environ.get("TUNNELSIM_MODE", "release")
    if mode not in {"release", "debug"}:
        raise UserError(f"The build mode (MODE, TUNNELSIM_MODE) must be release or debug, not {mode!r}.")
    workspace = _workspace()
    omnetpp, inet = _in_environment() or (workspace / OMNETPP, workspace / INET)
    simulator = Simulator(omnetpp, inet, mode)
    if not simulator.opp_run.exists():
        missing = f"{omnetpp} has no {mode} build of OMNeT++."
    elif library_file(inet / "src/INET", simulator.suffix) is None:
        missing = f"{inet} has no {mode} build of INET."
    else:
        return simulator
    if _in_environment():
        searched = "opp_run on PATH and INET_ROOT are set, but"
    else:
        searched = "The environment lacks opp_run on PATH or INET_ROOT, and in the workspace (TUNNELSIM_WORKSPACE)"
        projects = {path.name for pattern in ("omnetpp-*/", "inet-*/") for path in workspace.glob(pattern)}
        if others := sorted(projects - {OMNETPP, INET}):
            missing += f" The workspace has {', '.join(others)}, but tunnelsim needs {OMNETPP} and {INET}."
    raise NoSimulatorError(
        f"No simulator found. {searched} {missing}\n"
        f"{installing_advice(workspace, mode)}\n"
        f"To draw the report from stored results, with no simulator:\n"
        f"    make figures"
    )


def library_file(library: Path, suffix: str) -> Path | None:
    """The file that OMNeT++ loads for a library's name, if there is one."""
    files = (library.with_name(f"lib{library.name}{suffix}{extension}") for extension in _EXTENSIONS)
    return next((file for file in (library, *files) if file.suffix in _EXTENSIONS and file.is_file()), None)


def _in_environment() -> tuple[Path, Path] | None:
    opp_run, inet = shutil.which("opp_run"), os.environ.get("INET_ROOT")
    return (Path(opp_run).resolve().parents[1], Path(inet).resolve()) if opp_run and inet else None


def _workspace() -> Path:
    return Path(os.environ.get("TUNNELSIM_WORKSPACE") or "~/opp_workspace").expanduser().resolve()
