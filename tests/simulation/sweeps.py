"""A small study of a user's, and the means to disturb its sweep."""

import os
import subprocess
import sys
import time

import pandas as pd
import psutil

from tunnelsim.common.paths import ROOT

INI = f"""[General]
network = tunnelsim.networks.HostToHost
*.*.numApps = 1
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = ${{size_kb=200}}kB
*.server.app[0].typename = "BulkServer"
*.k = ${{k=0,1}}
*.lossRate = 0.02
include link.ini
include {ROOT}/ini/common.ini
"""
LONG = ("--set", "k=0..3", "--repeat", 3, "--set", "size_kb=1500")
"""Twelve runs, which leave time to interfere."""
ENDLESS = ("--set", "size_kb=10000000")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Sweep:
    def __init__(self, base):
        self.base = base
        self.folder = base / "it's $HOME & my study #1"
        self.folder.mkdir()
        self.ini = self.folder / "my sweep.ini"
        self.ini.write_text(INI)
        (self.folder / "link.ini").write_text("*.delay = 5ms\n")
        self.out = base / "$(my) 'results' [#1]"
        self.results = self.out / "my sweep"
        self._processes = []

    def spawn(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        self._processes.append(subprocess.Popen([*map(str, command)], start_new_session=True, **options))
        return self._processes[-1]

    def start(self, *arguments, out=None, **options):
        command = [sys.executable, "-m", "tunnelsim", "run", self.ini, "--out", out or self.out, *arguments]
        return self.spawn(*command, **options)

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    @staticmethod
    def finish(process, status=0):
        output, _ = process.communicate(timeout=600)
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def add(self, lines):
        """At the top, where they win."""
        self.ini.write_text(self.ini.read_text().replace("[General]\n", f"[General]\n{lines}\n", 1))

    def keep_only(self, column):
        """Drawing a figure of every column takes longer than the runs."""
        self.ini.with_suffix(".toml").write_text(f'title = "Mine"\ncolumns = ["{column}"]\n')

    def undisturbed(self, *arguments):
        self.run(*arguments, "--jobs", 1, out=self.base / "undisturbed")
        return (self.base / "undisturbed/my sweep/runs.csv").read_text()

    def csv(self):
        return (self.results / "runs.csv").read_text()

    def table(self):
        return pd.read_csv(self.results / "runs.csv")

    def finished(self):
        return len(list(self.results.glob(".cache/runs/*")))

    def simulators(self):
        """Each opp_run of this study, whether it simulates or waits for a run."""
        return [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"].startswith("opp_run") and process.info["cwd"] == os.fspath(self.folder)
        ]

    def simulations(self):
        """The running ones of this sweep."""
        return [process for process in self.simulators() if self._writes_a_log(process)]

    def _writes_a_log(self, process):
        try:
            return any(file.path.startswith(os.fspath(self.out)) for file in process.open_files())
        except psutil.Error:  # it has just ended
            return False

    def end_processes(self):
        for process in self._processes:
            with process:
                process.kill()
