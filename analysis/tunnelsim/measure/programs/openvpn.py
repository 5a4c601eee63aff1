"""`openvpn` and `openvpn/tcp`: OpenVPN between two peers, with its data channel in user space."""

from __future__ import annotations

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
            f"openvpn --tls-{end} --proto {f'tcp-{end}' if place.is_over_tcp else 'udp'} --port {place.port}",
            "--dh none" if end == "server" else f"--nobind --remote {place.server}",
            # With --up-delay it opens the device only once the handshake is over, which tells that the layer is up.
            f"--dev {place.device} --up-delay --disable-dco",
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
