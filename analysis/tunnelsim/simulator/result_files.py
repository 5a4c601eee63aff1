"""Reads the files that a run has recorded."""

from __future__ import annotations

import glob
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tunnelsim.simulator.installation import Simulator
from tunnelsim.simulator.scave import load_bindings, load_scave

Scalars = dict[tuple[str, str], float]
"""By module and name."""

Vectors = dict[tuple[str, str], tuple[NDArray[np.float64], NDArray[np.float64]]]
"""Times and values, by module and name."""


@dataclass(frozen=True)
class Recorded:
    """What a .sca file holds. The scalars' paths leave out the network's name.

    `entries` are those of the command line and then the ini file, with the run's values filled in.
    """

    scalars: Scalars
    parameters: dict[str, str]
    entries: list[tuple[str, str]]
    seed_set: str


class ScaveReader:
    """Reads result files with OMNeT++'s own library."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._native = load_bindings(simulator)

    def read(self, path: Path) -> Recorded:
        """One run's file. Scave's own data frames would take ten times as long."""
        native = self._native
        files, buffer = native.ResultFileManager(), native.ScalarResult()
        files.loadFile(str(path), str(path), native.LoadFlags.LOADFLAGS_DEFAULTS)
        scalars: Scalars = {}
        parameters = {}
        for number in files.getAllItems(False):
            item = files.getItem(number, buffer)
            if item.getItemType() == native.ItemType.SCALAR:
                scalars[item.getModuleName().partition(".")[2], item.getName()] = float(item.getValue())
            elif item.getItemType() == native.ItemType.PARAMETER:
                parameters[f"{item.getModuleName()}.{item.getName()}"] = str(item.getValue())
        runs = files.getRuns()
        entries = [(key, value) for run in runs for key, value in run.getConfigEntries()]
        return Recorded(scalars, parameters, entries, "".join(run.getAttribute("seedset") for run in runs))

    def read_vectors(self, path: Path) -> Vectors:
        """One run's file, which does not exist if the run recorded no vector."""
        if not path.exists():
            return {}
        results = load_scave(self._simulator, "results")  # only now, because it loads matplotlib
        table = results.read_result_files([glob.escape(str(path))])
        return {
            (row.module.partition(".")[2], row.name): (row.vectime, row.vecvalue)
            for row in table[table["type"] == "vector"].itertuples()
        }
