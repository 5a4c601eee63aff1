"""`openvpn`, `openvpn/tcp` and `plain/tcp`: OpenVPN between two peers, with its data channel in user space."""

from __future__ import annotations

from dataclasses import replace

from tunnelsim.measure.guest.experiment import KIT, LayerEnd, peer_of
from tunnelsim.measure.packages import OPENSSL, Tool
from tunnelsim.measure.programs.program import Place, Program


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
        return self.behind_tun_device(place, " ".join(words).split())


class UnencryptedOpenVpn(Program):
    """Without keys it has no handshake, and only puts two bytes of length before each packet."""

    tools = OpenVpn.tools[:1]

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        options = f"--tun-mtu {self.mtu(place)} --mssfix 0 --disable-occ --cipher none --auth none"
        end = self.behind_tun_device(place, f"{_command(place)} {options}".split())
        return replace(end, awaited_port=place.port if place.end == "server" else None)


def _command(place: Place) -> str:
    protocol = f"tcp{place.outside.ip_version}-{place.end}" if place.is_over_tcp else f"udp{place.outside.ip_version}"
    remote = f"--nobind --remote {place.outside.address_of('server')}" * (place.end == "client")
    return f"openvpn --proto {protocol} --port {place.port} {remote} --dev {place.device} --disable-dco"
