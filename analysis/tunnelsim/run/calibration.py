"""Measures this machine's cryptography with `openssl speed`, and writes it as a CPU profile."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import PROFILES

_SHORT_BYTES, _LONG_BYTES = 64, 16384
_SYSTEM_COSTS = ("packetCost", "systemCallCost", "copyCost", "wakeUpCost")

_AEAD_CIPHERS = ["aes-128-gcm", "aes-256-gcm", "aria-128-gcm", "aria-256-gcm", "chacha20-poly1305"]
_CIPHERS = [
    *("aes-128-ccm", "aes-256-ccm", "camellia-128-cbc", "camellia-256-cbc", "seed-cbc", "des-ede3-cbc"),
    *(f"aes-{bits}-{mode}" for mode in ("cbc", "ctr") for bits in (128, 192, 256)),
]
BULK = {
    **{name: ["-aead", "-evp", name] for name in _AEAD_CIPHERS},
    **{name: ["-evp", name] for name in _CIPHERS},
    **{f"hmac-{name}": ["-hmac", name] for name in ("md5", "sha1", "sha256", "sha384", "sha512")},
}
"""The model's name of each cipher and MAC, and the arguments of `openssl speed` for it."""
SIGNATURES = {
    **{f"rsa-{bits}": f"rsa{bits}" for bits in (1024, 2048, 3072, 4096)},
    **{f"dsa-{bits}": f"dsa{bits}" for bits in (1024, 2048)},
    **{f"ecdsa-p{bits}": f"ecdsap{bits}" for bits in (256, 384, 521)},
    "ed25519": "ed25519",
}
AGREEMENTS = {
    **{f"ecdh-p{bits}": f"ecdhp{bits}" for bits in (256, 384, 521)},
    **{f"ffdh-{bits}": f"ffdh{bits}" for bits in (2048, 3072, 4096, 8192)},
    "x25519": "ecdhx25519",
    "x448": "ecdhx448",
}
POST_QUANTUM = {
    **{f"ml-kem-{size}": ("keygen", "encaps", "decaps") for size in (512, 768, 1024)},
    **{f"ml-dsa-{size}": (None, "sign", "verify") for size in (44, 65, 87)},
}
"""What the model calls each of the three steps that OpenSSL 3.5 times."""
ALGORITHMS = [*BULK, *SIGNATURES, *AGREEMENTS, *POST_QUANTUM]


@dataclass(frozen=True)
class Cost:
    """Seconds."""

    name: str
    per_call: float
    per_byte: float = 0

    def __str__(self) -> str:
        per_byte = f", perByte: {self.per_byte * 1e9:.4g}ns" if self.per_byte else ""
        return f'{{name: "{self.name}", perCall: {float(f"{self.per_call * 1e6:.4g}"):g}us{per_byte}}}'


@dataclass(frozen=True)
class Calibration:
    """`missing` are the algorithms that this OpenSSL could not run."""

    version: str
    costs: list[Cost]
    missing: list[str]


@dataclass(frozen=True)
class _Speed:
    program: str
    repeat: int

    def rates(self, arguments: list[str], pattern: str) -> list[float]:
        """The highest of each of the pattern's groups. Empty if one is not above zero."""
        command = [self.program, "speed", "-mr", "-seconds", "1", *arguments]
        matches = [re.search(pattern, _output(command), re.MULTILINE) for _ in range(self.repeat)]
        rates = [max(map(float, texts)) for texts in zip(*(match.groups() for match in matches if match), strict=True)]
        return rates if all(rates) else []


def calibrate(openssl: str, names: list[str], repeat: int, on_progress: Callable[[int, int], None]) -> Calibration:
    """Of `repeat` measurements the fastest counts, since whatever else the machine does can only slow one down."""
    if unknown := [name for name in names if name not in ALGORITHMS]:
        raise UserError(f"No algorithm {', '.join(unknown)}. The algorithms are {', '.join(ALGORITHMS)}.")
    program = shutil.which(openssl)
    if program is None:
        raise UserError(f"Cannot find the program {openssl}. Install OpenSSL, or give its path with --openssl.")
    speed = _Speed(program, repeat)
    costs, missing = [], []
    for done, name in enumerate(names):
        on_progress(done, len(names))
        if found := _measure(speed, name):
            costs += found
        else:
            missing.append(name)
    on_progress(len(names), len(names))
    version = _output([program, "version"]).partition(" (")[0].strip()
    if not costs:
        raise UserError(
            f"{program} ({version or 'no version'}) measured none of {', '.join(names)}. It lacks them, or it lacks "
            f"`speed -mr -seconds -bytes`, which OpenSSL has had since 1.1.1."
        )
    return Calibration(version, costs, missing)


def _measure(speed: _Speed, name: str) -> list[Cost]:
    if name in BULK:
        short, long = (
            speed.rates(["-bytes", str(size), *BULK[name]], r"^\+F:.*:([\d.]+)$")
            for size in (_SHORT_BYTES, _LONG_BYTES)
        )
        if not short or not long:
            return []
        short_time, long_time = _SHORT_BYTES / short[0], _LONG_BYTES / long[0]
        per_byte = max(long_time - short_time, 0) / (_LONG_BYTES - _SHORT_BYTES)
        return [Cost(name, max(short_time - per_byte * _SHORT_BYTES, 0), per_byte)]
    if name in POST_QUANTUM:
        rates = speed.rates([name.upper()], r"^\+F(?:9|10):\d+:([\d.]+):([\d.]+):([\d.]+)")
        return [Cost(f"{name}-{use}", 1 / rate) for use, rate in zip(POST_QUANTUM[name], rates, strict=False) if use]
    if name in SIGNATURES:
        rates = speed.rates([SIGNATURES[name]], r"^\+F[2346]:\d+:\d+:(?:Ed\w+:)?([\d.]+):([\d.]+)")
        return [Cost(f"{name}-{use}", 1 / rate) for use, rate in zip(("sign", "verify"), rates, strict=False)]
    return [Cost(name, 1 / rate) for rate in speed.rates([AGREEMENTS[name]], r"^\+F[58]:\d+:\d+:([\d.]+)")]


def _output(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    return result.stdout if result.returncode == 0 else ""


def profile_text(calibration: Calibration) -> str:
    """An ini fragment. `openssl speed` says nothing about the kernel, so those costs are another machine's."""
    reference = (PROFILES / "epyc.ini").read_text(encoding="utf-8")
    system = [line.partition("#")[0].strip() for line in reference.splitlines() if line.startswith("**.cpu.")]
    lines = [
        f"# {_processor()}, by `tunnelsim calibrate` with {calibration.version}.",
        *([f"# That OpenSSL lacks {', '.join(calibration.missing)}."] if calibration.missing else []),
        "",
        "**.hasCpu = true",
        f"**.cpu.cores = {os.cpu_count() or 1}  # measured",
        *(f"{line}  # assumed: as in epyc.ini" for line in system if line.split()[0][7:] in _SYSTEM_COSTS),
        "",
        f"# measured: `openssl speed` at {_SHORT_BYTES} and {_LONG_BYTES} bytes",
        "**.cpu.algorithms = [",
        ",\n".join(f"    {cost}" for cost in calibration.costs) + "]",
    ]
    return "\n".join(lines) + "\n"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*:\s*(.+)", info.read_text(), re.MULTILINE) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()
