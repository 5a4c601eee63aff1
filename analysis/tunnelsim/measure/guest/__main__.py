"""Carries out the orders in the run's folder, writes the record beside them, and switches the guest off."""

from __future__ import annotations

import json
import os
import pickle
import random
import time
import traceback
from dataclasses import asdict

from tunnelsim.measure.guest.experiment import LOG, ORDERS, PATH, RECORD, Experiment, Record
from tunnelsim.measure.guest.messages import MessageTransfer
from tunnelsim.measure.guest.network import Network
from tunnelsim.measure.guest.ping import Pinger
from tunnelsim.measure.guest.system import RUN_FOLDER, GuestError, mount_file_systems, mount_kit, power_off
from tunnelsim.measure.guest.timeline import Timeline
from tunnelsim.measure.guest.transfer import BulkTransfer
from tunnelsim.measure.guest.tunnels import Tunnels

_SETTLING_S = 2
"""The kernel may take a second to notice a new device's state. Computing takes no time, so the servers listen too."""

_ENVIRONMENT = {
    "PATH": PATH,
    "HOME": "/run",
    "OPENSSL_CONF": os.devnull,  # The host's may prefer other groups.
    "TMPDIR": "/run",
    # Page faults are slow in the guest, so the programs keep the memory that they free.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


def _carry_out(experiment: Experiment, seed: int, record: Record) -> None:
    luck, timeline = random.Random(seed), Timeline()
    network = Network(experiment, luck)
    network.schedule(timeline)
    tunnels = Tunnels(experiment, network.hosts, timeline, record)
    kind = BulkTransfer if experiment.transfer and experiment.transfer.interval_s is None else MessageTransfer
    transfer = experiment.transfer and kind(experiment.transfer, network, timeline, record.transfer)
    if experiment.ping:
        Pinger(experiment.ping, network.hosts[experiment.ping.sender], timeline, record)
    time.sleep(_SETTLING_S + luck.random())  # the kernel's timers get a random phase
    timeline.reach("start")
    timeline.finish(experiment.time_limit_s)
    record.ended_at = timeline.now()
    tunnels.conclude()
    if transfer:
        transfer.conclude()


def _main() -> None:
    mount_file_systems()
    log = os.open(RUN_FOLDER / LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (log, 1), (log, 2)):
        os.dup2(source, target)
    os.environ.clear()
    os.environ.update(_ENVIRONMENT)
    record = Record()
    try:
        experiment, seed, kit = pickle.loads((RUN_FOLDER / ORDERS).read_bytes())
        mount_kit(kit)
        _carry_out(experiment, seed, record)
    except Exception as error:
        record.error = str(error) if isinstance(error, GuestError) else f"the guest failed: {error!r}"
        if not isinstance(error, GuestError):
            traceback.print_exc()
    (RUN_FOLDER / RECORD).write_text(json.dumps(asdict(record)))
    power_off()


if __name__ == "__main__" and os.getpid() == 1:
    _main()
