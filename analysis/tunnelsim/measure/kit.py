"""Makes what the guest's programs need besides their settings, once and in the cache: the shim, and keys."""

from __future__ import annotations

import subprocess
from pathlib import Path

from tunnelsim.common.digests import digest_of, file_digest
from tunnelsim.common.errors import UserError
from tunnelsim.measure.guest.experiment import ENDS
from tunnelsim.measure.packages import OPENSSL, Tool
from tunnelsim.simulator.build_cache import build_once, cache_folder

SHIM_SOURCES = sorted(Path(__file__).with_name("shim").iterdir())

_GCC, _SSH_KEYGEN = Tool("gcc", "gcc"), Tool("ssh-keygen", "openssh-client")
KIT_TOOLS = (_GCC, OPENSSL, _SSH_KEYGEN)
NAMES = {"server": "host1", "client": "host2"}
"""With five letters, the certificates have the model's sizes. Two bytes can decide how a deep stack starts."""

_KEYS = {"ec": "ec -pkeyopt ec_paramgen_curve:P-256", "rsa": "rsa:2048"}


def prepare_kit() -> Path:
    """Returns its folder. The keys protect nothing: they are used only inside guests."""
    folder = cache_folder() / "guest" / f"kit-{digest_of(map(file_digest, [*SHIM_SOURCES, Path(__file__)]))[:12]}"

    def run(tool: Tool, *arguments: str) -> None:
        done = subprocess.run([str(tool.path), *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise UserError(f"Cannot prepare the guest in {folder}: `{tool.name}` failed.\n{done.stderr}")

    def build() -> None:
        run(
            _GCC,
            "-O2",
            "-shared",
            "-fPIC",
            "-o",
            "shim.so",
            *(str(path) for path in SHIM_SOURCES if path.suffix == ".c"),
        )
        (folder / "ssh").unlink(missing_ok=True)
        run(_SSH_KEYGEN, "-q", "-t", "ed25519", "-N", "", "-C", "guest", "-f", "ssh")
        for end in ENDS:
            for kind, key in _KEYS.items():
                files = f"-keyout {end}-{kind}.pem -out {end}-{kind}.crt"
                run(OPENSSL, *f"req -x509 -newkey {key} -nodes {files} -subj /CN={NAMES[end]} -days 36500".split())
                with (folder / f"{end}-{kind}.pem").open("a") as both:
                    both.write((folder / f"{end}-{kind}.crt").read_text())

    build_once(folder, "the guest's keys", build)
    return folder
