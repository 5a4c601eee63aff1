"""Where jobs run. The default is this machine, one process each."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from queue import LifoQueue
from typing import Protocol

from tunnelsim.run.job import Job, Outcome, run_job
from tunnelsim.simulator.fork_server import ForkServer


class Executor(Protocol):
    """This machine or a cluster."""

    def execute(self, jobs: Iterator[Job]) -> Generator[Outcome, None, None]:
        """Yields each job as it ends. Closing the generator ends the simulations."""


@dataclass(frozen=True)
class LocalExecutor:
    """Runs `width` simulations at a time."""

    width: int

    def execute(self, jobs: Iterator[Job]) -> Generator[Outcome, None, None]:
        """Keeps a job waiting for each core, so that none is idle while a result is stored."""
        abandoned = threading.Event()
        idle: LifoQueue[ForkServer] = LifoQueue()

        def work(job: Job) -> Outcome:
            server = idle.get()
            try:
                return run_job(job, abandoned.is_set, server)
            finally:
                idle.put(server)

        with ExitStack() as servers, ThreadPoolExecutor(self.width) as pool:
            for _ in range(self.width):
                idle.put(servers.enter_context(closing(ForkServer())))
            try:
                pending = {pool.submit(work, job) for job in islice(jobs, 2 * self.width)}
                while pending:
                    ended, pending = wait(pending, return_when=FIRST_COMPLETED)
                    pending |= {pool.submit(work, job) for job in islice(jobs, len(ended))}
                    yield from (future.result() for future in ended)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                abandoned.set()
