"""What a simulated transfer costs, beside ns-3 and stock INET. A benchmark, not a test: run it on an idle machine."""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from contenders import Contenders, Cost
from tunnelsim.common.errors import UserError
from tunnelsim.simulator.installation import find_simulator

DEPTHS = (0, 1, 2, 4)


@dataclass(frozen=True)
class Bench:
    """`size` is in bytes."""

    contenders: Contenders
    size: int
    rounds: int
    most_clients: int

    def race(self, runs: dict[str, Callable[[], Cost]]) -> list[Cost]:
        """Runs them in turn and prints the fastest round of each, because a shared machine's speed drifts."""
        rounds = [[run() for run in runs.values()] for _ in range(self.rounds)]
        costs = [min(tries, key=lambda cost: cost.cpu_s) for tries in zip(*rounds, strict=True)]
        for name, cost in zip(runs, costs, strict=True):
            goodput = "" if math.isnan(cost.goodput_mbps) else f"{cost.goodput_mbps:8.1f}"
            print(f"{name:38}{cost.cpu_s:8.2f}{cost.events:12,}{cost.peak_mb:9.0f}{goodput}", flush=True)
        return costs

    def ours(self, config: str, *settings: str, transfers: int = 1, times: int = 1) -> Callable[[], Cost]:
        """A run of tunnelsim, for race()."""
        return lambda: self.contenders.tunnelsim(config, times * self.size, *settings, transfers=transfers)


def judge(name: str, value: float, at_most: float, at_least: float = 0) -> None:
    """Prints a figure beside its target."""
    target = f"{at_least:g} to {at_most:g}" if at_least else f"at most {at_most:g}"
    print(f"    {name}: {value:.2f} ({target}: {'met' if at_least <= value <= at_most else 'MISSED'})", flush=True)


def against_others(bench: Bench) -> None:
    """The same transfer in each simulator."""
    has_ns3 = bench.contenders.build_ns3()
    if not has_ns3:
        print("Skipped ns-3: pkg-config does not find it. On Debian, install libns3-dev and libgsl-dev.")
    for k in DEPTHS:
        runs = {f"tunnelsim, k = {k}": bench.ours("Nested", f"*.k={k}")}
        if has_ns3:
            runs[f"ns-3, k = {k}"] = partial(bench.contenders.ns3, k, bench.size)
        if k == 0:
            runs["Stock INET, k = 0"] = partial(bench.contenders.stock_inet, bench.size)
        ours, *others = bench.race(runs)
        if has_ns3:
            judge("ns-3's goodput over ours", others[0].goodput_mbps / ours.goodput_mbps, 1.1, 0.9)
            judge("CPU time over ns-3's", ours.cpu_s / others[0].cpu_s, 0.5)
            judge("Events over ns-3's", ours.events / others[0].events, 1.1)
        if k == 0:
            judge("Stock INET's goodput over ours", others[-1].goodput_mbps / ours.goodput_mbps, 1.1, 0.9)
            judge("CPU time over stock INET's", ours.cpu_s / others[-1].cpu_s, 0.4)


def other_systems(bench: Bench) -> None:
    """They have no counterpart in ns-3."""
    ssh = {f"SSH over SCTP, links = {links}": bench.ours("Ssh", f"*.links={links}") for links in (1, 4)}
    bench.race(ssh)


def against_dtls(bench: Bench) -> None:
    """What a newer layer may cost is set against DTLS 1.2."""
    version_13 = ['**.tunnel[0].suite="TLS_AES_128_GCM_SHA256/X25519MLKEM768/ML-DSA-65"', "**.connectionIds=true"]
    runs = {"DTLS 1.3, post-quantum, with IDs": bench.ours("Dtls", *version_13)}
    runs |= {
        word: bench.ours("Nested", f'*.layers="{word}"') for word in ("wireguard", "plain/tcp", "quic", "ssh/quic")
    }
    dtls, *costs = bench.race({"DTLS tunnel": bench.ours("Dtls")} | runs)
    for name, cost in zip(runs, costs, strict=True):
        judge(f"CPU time of {name} over DTLS's", cost.cpu_s / dtls.cpu_s, 2 if "quic" in name else 1.3)


def scaling(bench: Bench) -> None:
    """Ten times the bytes."""
    short, long = bench.race({f"k = 4, {n} × the bytes": bench.ours("Nested", "*.k=4", times=n) for n in (1, 10)})
    judge("CPU time over the shorter one's", long.cpu_s / short.cpu_s, 11)
    judge("Memory over the shorter one's", long.peak_mb / short.peak_mb, 1.1)
    judge("Memory in MB", long.peak_mb, 100)


def senders(bench: Bench) -> None:
    """The same bytes from ten times the senders. A run with one byte from each tells what their set-up costs."""
    for name, config, parameter, counts, at_most in (
        ("TLS clients", "Clients", "*.numClients", [n for n in (10, 100, 1000) if n <= bench.most_clients], 1.2),
        ("SSH channels", "Ssh", "*.channels", [10, 100], 1.5),
    ):
        runs = {}
        for n in counts:
            runs[f"{n} {name}"] = bench.ours(config, f"{parameter}={n}", transfers=n)
            runs[f"{n} {name}, a byte each"] = partial(
                bench.contenders.tunnelsim, config, n, f"{parameter}={n}", transfers=n
            )
        costs = bench.race(runs)
        for_bytes = [loaded.cpu_s - idle.cpu_s for loaded, idle in zip(costs[::2], costs[1::2], strict=True)]
        for (few, few_s), (many, many_s) in pairwise(zip(counts, for_bytes, strict=True)):
            judge(f"CPU time for the bytes, {many} over {few}", many_s / few_s, at_most)


PARTS = {
    "others": against_others,
    "systems": other_systems,
    "layers": against_dtls,
    "scaling": scaling,
    "senders": senders,
}


def main() -> None:
    """Takes about ten minutes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size-mb", type=int, default=100, help="of each transfer")
    parser.add_argument("--rounds", type=int, default=3, help="of which the fastest counts")
    parser.add_argument("--most-clients", type=int, choices=(100, 1000), default=1000)
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    if min(options.size_mb, options.rounds) < 1:
        parser.error("--size-mb and --rounds must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        contenders = Contenders(find_simulator(), Path(scratch))
        bench = Bench(contenders, options.size_mb * 10**6, options.rounds, options.most_clients)
        heading = f"{options.size_mb} MB over 100 Mbit/s and 10 ms"
        print(f"{heading:38}{'CPU s':>8}{'Events':>12}{'Peak MB':>9}{'Mbit/s':>8}")
        for part in [PARTS[options.only]] if options.only else PARTS.values():
            part(bench)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"Error: {error}")
