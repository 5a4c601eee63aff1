"""Repeats one run in the foreground, apart from the cache and the tables."""

from __future__ import annotations

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import RESULTS
from tunnelsim.run.opening import opening_command
from tunnelsim.study.plan import Plan, Run


def repeat_command(subcommand: str, plan: Plan, run: Run, out: Path, timeout_s: float | None) -> str:
    """For a shell, in any folder."""
    script = Path(sys.executable).with_name("tunnelsim")
    words = [str(script)] if script.is_file() else [sys.executable, "-m", "tunnelsim"]
    words += [subcommand, plan.study.source, *plan.request.options()]
    words += ["--timeout", f"{timeout_s:g}s"] if timeout_s else []
    words += [] if out.resolve() == RESULTS else ["--out", str(out.resolve())]
    return shlex.join([*words, "--only", run.file_stem])


def repeat_run(plans: list[Plan], name: str, out: Path, timeout_s: float | None) -> bool:
    """Whether it ended well."""
    plan, run = named_run(plans, name)
    folder = out.resolve() / "opened" / plan.study.name
    print(f"Repeating {run}. Its files go to {folder}.", flush=True)
    command = opening_command(replace(plan, runs=[run]), folder, "Cmdenv")
    try:
        return subprocess.run(command, cwd=plan.folder, timeout=timeout_s).returncode == 0
    except subprocess.TimeoutExpired:
        print(f"It passed its time limit of {timeout_s:g} s.", file=sys.stderr)
        return False


def named_run(plans: list[Plan], name: str) -> tuple[Plan, Run]:
    """The one that --only names."""
    if len(plans) > 1:
        raise UserError("--only takes one study.")
    plan = plans[0]
    runs = {run.file_stem: run for run in plan.runs}
    if name not in runs:
        raise UserError(f"--only {name}: give a section and a number from --dry-run, such as {next(iter(runs))}.")
    return plan, runs[name]
