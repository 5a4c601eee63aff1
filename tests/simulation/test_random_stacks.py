"""Every byte arrives through any stack, under loss. `make test-random-stacks` tries 10,000."""

import random
import re
import subprocess

import pytest

from tunnelsim.common.paths import ROOT
from tunnelsim.simulator.opp_run import error_text, model_command
from tunnelsim.simulator.result_files import ScaveReader

CARRIERS = {
    **dict.fromkeys(("tls", "vttls", "ssh"), ("tcp", "sctp", "quic", "datachannel")),
    "dtls": ("udp", "sctp", "dccp"),
    "openvpn": ("udp", "tcp"),
    "plain": ("udp", "sctp", "tcp", "datachannel", "dccp"),
}
WORDS = ["wireguard", "quic", "esp", "ah", *(f"{word}/{carrier}" for word in CARRIERS for carrier in CARRIERS[word])]
WITH_POST_QUANTUM_KEYS = {"tls/tcp", "tls/sctp", "dtls/udp", "openvpn/udp", "quic"}
POST_QUANTUM = '"TLS_AES_128_GCM_SHA256/X25519MLKEM768/ML-DSA-44"'
IP_VERSIONS = [(4, 4), (6, 4), (4, 4), (4, 6), (4, 4), (6, 6), (4, 4)]
NO_ROOM = r"QUIC needs an MTU of at least|bytes of a packet, and IP needs 1280"
"""The refusals of a stack whose outer layers leave QUIC or IPv6 too small a packet."""
STACKS_IN_A_BATCH = 16
DEEPEST = 4
BATCHES = [pytest.param(batch, marks=[pytest.mark.random_stacks] if batch >= 7 else []) for batch in range(625)]


def stacks_of(batch):
    seeds = range(batch * STACKS_IN_A_BATCH, (batch + 1) * STACKS_IN_A_BATCH)
    return {seed: random.Random(seed).choices(WORDS, k=1 + seed % DEEPEST) for seed in seeds}


def suite_of(seed, stack, index):
    is_post_quantum = seed % 8 >= 4 and WITH_POST_QUANTUM_KEYS.intersection(stack[index : index + 1])
    return POST_QUANTUM if is_post_quantum else "default"


def ini_of(batch):
    """The runs of a batch share their process, their CPU and their versions of IP."""
    stacks = stacks_of(batch)
    outer, inner = IP_VERSIONS[batch % len(IP_VERSIONS)]
    by_seed = {"*.layers": [f'"{" ".join(stack)}"' for stack in stacks.values()]}
    by_seed |= {f"**.tunnel[{i}].suite": [suite_of(*each, i) for each in stacks.items()] for i in range(DEEPEST)}
    lines = [
        "[General]",
        "network = tunnelsim.networks.HostToHost",
        "cmdenv-stop-batch-on-error = false",
        "cmdenv-redirect-output = true",
        "cmdenv-output-file = ${seed}.log",
        "output-scalar-file = ${seed}.sca",
        f"seed-set = ${{seed={min(stacks)}..{max(stacks)}}}",
        *(f"{key} = ${{{','.join(values)} ! seed}}" for key, values in by_seed.items()),
        "*.*.numApps = 1",
        '*.client.app[0].typename = "BulkClient"',
        "*.client.app[0].payload.size = 300000B",
        '*.server.app[0].typename = "BulkServer"',
        "*.lossRate = 0.03",
        "*.delay = 5ms",
        f"*.outerIpVersion = {outer}",
        f"*.innerIpVersion = {inner}",
        f"include {ROOT}/ini/cpu/epyc.ini" if batch % 3 == 0 else "",
        f"include {ROOT}/ini/common.ini\n",
    ]
    return "\n".join(lines)


def fault_of(simulator, stem, stack):
    log = stem.with_suffix(".log").read_text()
    may_lack_room = len(stack) > 2 or stack[0].endswith("datachannel") or (len(stack) == 2 and "/dccp" in stack[1])
    if re.search(NO_ROOM, log) and may_lack_room:
        return None
    if any(sign in log for sign in ("<!> Error", "<!> Warning", "undisposed object")):
        return error_text(log)
    # The receiver itself stops the run at a byte that is missing, repeated or out of order.
    scalars = ScaveReader(simulator).read(stem.with_suffix(".sca")).scalars
    received = [scalars["server.app[0].payload", name] for name in ("completed:count", "bytesRead:sum")]
    lost = scalars["link.a$i.forward", "lostFrames:count"] + scalars["link.b$i.reverse", "lostFrames:count"]
    return None if received == [1, 300000] and lost > 0 else f"{received[1]} bytes arrived, and {lost} frames were lost"


@pytest.mark.parametrize("batch", BATCHES)
def test_every_byte_arrives_through_random_stacks_under_loss(simulator, request, tmp_path, batch):
    if 6 in IP_VERSIONS[batch % len(IP_VERSIONS)]:
        request.getfixturevalue("require_ipv6")
    (tmp_path / "omnetpp.ini").write_text(ini_of(batch))
    command = [*model_command(simulator), "-u", "Cmdenv", "--check-signals=true"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=tmp_path)
    assert process.returncode in {0, 1}, process.stdout + process.stderr
    faults = {seed: fault_of(simulator, tmp_path / str(seed), stack) for seed, stack in stacks_of(batch).items()}
    lines = [f"{seed}, {' '.join(stack)}: {faults[seed]}" for seed, stack in stacks_of(batch).items() if faults[seed]]
    assert not lines, "\n".join(lines)
