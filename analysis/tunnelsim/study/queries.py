"""Asks OMNeT++ what it makes of an ini file: which runs it has, and which network each of them builds."""

from __future__ import annotations

import re
import subprocess
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.simulator.fork_server import ForkServer
from tunnelsim.simulator.installation import Simulator
from tunnelsim.simulator.opp_run import LOG, SCALARS, config_command, error_text, output_options
from tunnelsim.simulator.result_files import Recorded, ScaveReader
from tunnelsim.simulator.strings import STRING
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.outputs import with_outputs_in
from tunnelsim.study.ini.snapshot import snapshot_of

_SET_UP = ["--sim-time-limit=0s", "--cpu-time-limit=20s", "--**.param-recording=true"]


class RefusedError(UserError):
    """OMNeT++ has refused the settings. The message is its own."""


@dataclass(frozen=True)
class ListedRun:
    """`variables` include `repetition`. `filled` has the value of each entry that uses a variable, in their order."""

    number: int
    variables: dict[str, str]
    filled: list[str]


def list_runs(simulator: Simulator, ini: IniFile, config: str) -> list[ListedRun]:
    """Raises RefusedError."""
    output = _ask(simulator, ini, config, ["-s", "-q", "rundetails"])
    runs = []
    for number, block in enumerate(re.split(r"^Run \d+: ", output, flags=re.MULTILINE)[1:]):
        listing, *entries = re.split(r"\n\t(?=\S)", block.rstrip())
        variables = re.findall(rf"\$(\w+)=((?:{STRING}|.)*?)(?=, \$\w+=|\Z)", listing, re.DOTALL)
        filled = [entry.partition(" =")[2].strip().replace("\n\t", "\n") for entry in entries]
        runs.append(ListedRun(number, dict(variables), filled))
    return runs


def build_network(
    simulator: Simulator, ini: IniFile, config: str, number: int, server: ForkServer | None = None
) -> dict[str, str]:
    """The values of a run's parameters, by their paths. Raises RefusedError. A `server` speeds up the next call."""
    with tempfile.TemporaryDirectory() as workspace, closing(ForkServer()) as own_server:
        folder = Path(workspace)
        snapshot = snapshot_of(with_outputs_in(folder, ini), config)
        command = [*config_command(simulator, config), *snapshot.options, "-r", str(number), *_SET_UP]
        command += output_options(folder)
        with (server or own_server).run(ini.startup_options, command, ini.path.parent, folder / LOG) as process:
            if process.wait() != 0:
                raise RefusedError(snapshot.explain(error_text((folder / LOG).read_text("utf-8", "replace"))))
        return ScaveReader(simulator).read(folder / SCALARS).parameters if (folder / SCALARS).exists() else {}


def build_networks(simulator: Simulator, ini: IniFile, config: str, numbers: list[int]) -> dict[int, Recorded]:
    """The same for many runs in one process, which is much faster. A run that OMNeT++ refuses is left out."""
    with tempfile.TemporaryDirectory() as workspace:
        folder = Path(workspace)
        options = ["-r", ",".join(map(str, numbers)), "--cmdenv-stop-batch-on-error=false", *_SET_UP]
        with suppress(RefusedError):
            _ask(simulator, with_outputs_in(folder, ini), config, [*options, *output_options(folder / "${runnumber}")])
        reader, files = ScaveReader(simulator), {number: folder / str(number) / SCALARS for number in numbers}
        built = {number: reader.read(file) for number, file in files.items() if file.exists()}
    for recorded in built.values():
        with suppress(ValueError):  # the limit of this trial would hide the study's own
            recorded.entries.remove(("sim-time-limit", "0s"))
    return {number: recorded for number, recorded in built.items() if recorded.parameters}


def _ask(simulator: Simulator, ini: IniFile, config: str, options: list[str]) -> str:
    snapshot = snapshot_of(ini, config)
    process = subprocess.run(
        [*config_command(simulator, config), *snapshot.options, *options],
        cwd=ini.path.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode != 0:
        raise RefusedError(snapshot.explain(error_text(process.stdout + process.stderr)))
    return process.stdout
