"""`quic`: a small program around connect-ip-go and quic-go, which have none of their own."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from tunnelsim.common.digests import digest_of, file_digest
from tunnelsim.common.errors import UserError
from tunnelsim.measure.guest.experiment import KIT, LayerEnd
from tunnelsim.measure.programs.program import Place, Program
from tunnelsim.simulator.build_cache import build_once

_SOURCE = Path(__file__).parents[1] / "masque"
_FOLDER = f"masque-{digest_of(map(file_digest, sorted(_SOURCE.iterdir())))[:12]}"
_UDP_HEADER = 8
_AROUND_A_PACKET = 37 + 2  # what quic-go keeps free of a datagram, and HTTP/3's two numbers


class Masque(Program):
    """Its device follows the path MTU that quic-go finds."""

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        security = place.tunnel / "security"
        options = {
            "role": place.end,
            "server": place.server,
            "device": place.device,
            "key": f"{KIT}/server-ec.pem",
            "mtu": super().mtu(place),
            "initial-packet-size": self._initial_packet_size(place),
            "discovers": str(security.flag("pathMtuDiscovery")).lower(),
        }
        end = self.behind_tun_device(place, [f"{KIT}/{_FOLDER}/masque", *(f"-{n}={v}" for n, v in options.items())])
        # Go makes its system calls itself, so no library can be preloaded. Offloads are off, as they are on the link.
        if end.environment.pop("SHIM_READ_INTERVAL_NS", None):
            place.tunnel.refuse("payload.readInterval", "it cannot be imposed on a Go program")
        end.environment["QUIC_GO_DISABLE_GSO"] = "true"
        return end

    def mtu(self, place: Place) -> int:
        """The one that it starts with."""
        return min(super().mtu(place), self._initial_packet_size(place) - _AROUND_A_PACKET)

    def versions(self) -> dict[str, str]:
        """Those that go.mod asks for."""
        found = re.findall(r"/((?:quic|connect-ip)-go) v(\S+)", (_SOURCE / "go.mod").read_text())
        return {f"{name.replace('-', '_')}_version": version for name, version in found}

    def prepare(self, kit: Path) -> None:
        """The first build downloads the Go modules."""

        def build() -> None:
            if shutil.which("go") is None:
                raise UserError("Measuring `quic` needs Go 1.26 on PATH: https://go.dev/doc/install")
            command = ["go", "build", "-trimpath", "-buildvcs=false", "-o", str(kit / _FOLDER / "masque"), "."]
            environment = os.environ | {"CGO_ENABLED": "0"}
            done = subprocess.run(command, cwd=_SOURCE, env=environment, capture_output=True, text=True)
            if done.returncode != 0:
                raise UserError(f"Cannot build the program for `quic`: `go build` failed.\n{done.stderr}")

        build_once(kit / _FOLDER, "the program for `quic`", build)

    def _initial_packet_size(self, place: Place) -> int:
        room = place.mtu_below - place.outside.header_bytes - _UDP_HEADER
        return min(int(place.tunnel.number("security.initialPacketSize")), room)
