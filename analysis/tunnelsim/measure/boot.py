"""The task of booting one guest."""

from __future__ import annotations

import os
import pickle
import random
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from tunnelsim.common.digests import digest_of
from tunnelsim.measure.columns import shortfall
from tunnelsim.measure.guest.experiment import LOG, ORDERS, PATH, RECORD, Experiment, Record
from tunnelsim.measure.packages import Tool
from tunnelsim.run.job import Ending
from tunnelsim.simulator import opp_run

BOOT_TOOLS = (
    *(Tool(name, "util-linux") for name in ("setpriv", "setarch", "taskset")),
    *(Tool(name, "iproute2") for name in ("ip", "tc")),
)

_KERNEL_OPTIONS = (
    "mem=1G",
    "time-travel=inf-cpu",
    f"time-travel-start={35 * 10**17}",  # a fixed day in 2080, on which the kit's certificates are valid
    "initcall_blacklist=jent_mod_init",  # it would wait for ever for a clock with jitter
    "norandmaps",
    *("rootfstype=hostfs", "rootflags=/", "ro"),
    *("con=null", "con0=null,fd:1", "quiet", "uml_dir=.", "umid=kernel"),
    "PYTHONHASHSEED=0",
)
"""The kernel mixes its command line into its entropy, so that names nothing which differs between two calls."""

_RECORD_READER = TypeAdapter(Record)
_guests_by_core: Counter[int] = Counter()
_choosing = threading.Lock()


@dataclass(frozen=True)
class Boot:
    """The guest sees this machine's files read-only, writes to its run's folder, and has no network device."""

    experiment: Experiment
    kernel: Path
    kit: Path

    @property
    def folders(self) -> list[Path]:
        """As `Task.folders`."""
        return [self.kit]

    @contextmanager
    def launch(self, folder: Path) -> Iterator[tuple[list[str], Path]]:
        """As `Task.launch`."""
        seed = int(digest_of([repr(self.experiment)])[:7], 16)  # points that shared one would share their luck
        (folder / ORDERS).write_bytes(pickle.dumps((self.experiment, seed, str(self.kit))))
        packages, python = Path(__file__).parents[2], Path(sys.executable).resolve()
        init = [f'PYTHONPATH="{packages}"', f'init="{python}"', "--", "-S", "-m", "tunnelsim.measure.guest"]
        environment = [
            f"PATH={PATH}",
            f"UML_SEED={seed}",
            *(f"{n}={os.environ[n]}" for n in {"TMPDIR"} & {*os.environ}),
        ]
        with _least_busy_core() as core:
            command = [
                *("env", "-i", *environment),
                *("setpriv", "--pdeathsig", "KILL"),  # the kernel leaves its process group, which the job would end
                *("setarch", "-R"),  # the size of its memory would depend on the random layout of its addresses
                *("taskset", "-c", str(core)),  # each system call in it is a switch between two processes
            ]
            yield [*command, str(self.kernel), *_KERNEL_OPTIONS, *init], folder

    def judge(self, folder: Path, status: int, output: str) -> tuple[Ending, str]:
        """As `Task.judge`."""
        if not (folder / LOG).exists():
            return Ending.FATAL, f"The guest kernel cannot start here. It needs ptrace, and room in /dev/shm.\n{output}"
        with (folder / opp_run.LOG).open("ab") as log:
            log.write((folder / LOG).read_bytes())
        try:
            record = read_record(folder)
        except (OSError, ValueError):
            return Ending.FAILED, "the guest stopped before the end of its run"
        (folder / ORDERS).unlink()
        error = record.error or shortfall(self.experiment, record)
        return (Ending.FAILED, error) if error else (Ending.DONE, "")


def read_record(folder: Path) -> Record:
    """What the guest that ran in this folder has written."""
    return _RECORD_READER.validate_json((folder / RECORD).read_bytes())


@contextmanager
def _least_busy_core() -> Iterator[int]:
    """Chance decides between equals, since other commands and a cluster's workers choose too."""
    with _choosing:
        core = min(os.sched_getaffinity(0), key=lambda number: (_guests_by_core[number], random.random()))
        _guests_by_core[core] += 1
    try:
        yield core
    finally:
        with _choosing:
            _guests_by_core[core] -= 1
