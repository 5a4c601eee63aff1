"""`openvpn`, `openvpn/tcp` and `plain/tcp`: OpenVPN between two peers, with its data channel in user space."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from textwrap import fill

from tunnelsim.measure.guest.experiment import KIT, LayerEnd, peer_of
from tunnelsim.measure.packages import OPENSSL, Tool
from tunnelsim.measure.programs.program import Place, Program
from tunnelsim.measure.settings import Settings
from tunnelsim.simulator.build_cache import build_once

_FOLDER = "openvpn"
_WHOLE_NUMBERS = {
    "fragment": "fragment",
    "ping": "ping",
    "pingRestart": "ping-restart",
    "renegotiateAfter": "reneg-sec",
    "renegotiateBytes": "reneg-bytes",
    "renegotiatePackets": "reneg-pkts",
    "transitionWindow": "tran-window",
    "handshakeWindow": "hand-window",
    "initialTimeout": "tls-timeout",
}
"""The parameters that become an option with the same value."""


class OpenVpn(Program):
    """It keeps an MTU of 1500, and rewrites the MSS of the TCP inside it."""

    tools = (Tool("openvpn", "openvpn", "--version", r"OpenVPN (\S+)"), OPENSSL)

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        end, security = place.end, place.tunnel / "security"
        words = [
            # With --up-delay it opens the device only once the handshake is over, which tells that the layer is up.
            f"{_command(place)} --up-delay --tls-{end}{' --dh none' * (end == 'server')}",
            f"--ca {KIT}/{peer_of(end)}-rsa.crt --cert {KIT}/{end}-rsa.crt --key {KIT}/{end}-rsa.pem",
        ]
        if place.tunnel.is_chosen("mtu", "payload.mtu"):
            words.append(f"--tun-mtu {self.mtu(place)}")
        if security.is_chosen("mssfix"):
            words.append(f"--mssfix {size:.0f} mtu" if (size := security.number("mssfix")) else "--mssfix 0")
        if security.is_chosen("cipher"):
            words.append(f"--data-ciphers {security.text('cipher').upper().replace('NONE', 'none')}")
        if security.is_chosen("mac"):
            words.append(f"--auth {security.text('mac').lower().removeprefix('hmac-')}")
        if security.flag("tlsCrypt"):
            words.append(f"--tls-crypt {KIT}/{_FOLDER}/tls-crypt.key")
        if place.is_over_tcp and security.number("pingRestart"):
            chosen = max("pingRestart", "keepalive", key=security.is_chosen)
            security.refuse(
                chosen, "the guest follows only a layer's first TCP connection, and a restart makes another"
            )
        command = " ".join([*words, *_numeric_options(security)]).split()
        if security.text("device") == "tap":
            return _as_tap(self.behind_tun_device(place, [*command, "--dev-type", "tap"]), place)
        return self.behind_tun_device(place, command)

    def prepare(self, kit: Path) -> None:
        """The key for tls-crypt, which protects nothing: it is used only inside guests."""

        def write() -> None:
            digits = fill(bytes(range(256)).hex(), 32)
            text = f"-----BEGIN OpenVPN Static key V1-----\n{digits}\n-----END OpenVPN Static key V1-----\n"
            (kit / _FOLDER / "tls-crypt.key").write_text(text)

        build_once(kit / _FOLDER, "the key for tls-crypt", write)


class UnencryptedOpenVpn(Program):
    """Without keys it has no handshake, and only puts two bytes of length before each packet."""

    tools = OpenVpn.tools[:1]

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        options = f"--tun-mtu {self.mtu(place)} --mssfix 0 --disable-occ --cipher none --auth none"
        end = self.behind_tun_device(place, f"{_command(place)} {options}".split())
        return replace(end, awaited_port=place.port if place.end == "server" else None)


def _numeric_options(security: Settings) -> list[str]:
    has_keepalive = security.flag("keepalive")
    options = []
    for name, option in _WHOLE_NUMBERS.items():
        if not (security.is_chosen(name) or (has_keepalive and name.startswith("ping"))):
            continue
        if not 0 <= (value := security.number(name)) < 2**31 or value % 1:
            security.refuse(name, f"OpenVPN's --{option} takes only a whole number below 2^31")
        if value or name != "fragment":  # which OpenVPN refuses as 0
            options.append(f"--{option} {value:.0f}")
    return options


def _as_tap(end: LayerEnd, place: Place) -> LayerEnd:
    ip = [line.replace("mode tun", "mode tap") for line in end.ip]
    if place.inside.ip_version == 6:  # Linux checks a neighbour only from a link-local address
        ip.append(f"address add fe80::{1 if place.end == 'server' else 2}/64 dev {place.device}")
    return replace(end, ip=ip)


def _command(place: Place) -> str:
    protocol = f"tcp{place.outside.ip_version}-{place.end}" if place.is_over_tcp else f"udp{place.outside.ip_version}"
    remote = f"--nobind --remote {place.outside.address_of('server')}" * (place.end == "client")
    return f"openvpn --proto {protocol} --port {place.port} {remote} --dev {place.device} --disable-dco"
