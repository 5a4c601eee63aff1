"""`wireguard`: the kernel's own, set up with `wg`."""

from __future__ import annotations

from base64 import b64encode

from tunnelsim.measure.guest.experiment import LayerEnd, peer_of
from tunnelsim.measure.packages import Tool
from tunnelsim.measure.programs.program import Place, Program

# The key pairs of RFC 7748, section 6.1. They protect nothing, and are used only inside guests.
_PRIVATE_KEYS = {
    "client": "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
    "server": "5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb",
}
_PUBLIC_KEYS = {
    "client": "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a",
    "server": "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
}
_WG_QUICK_ALLOWANCE = 80
_GREETINGS = {"client": 1, "server": 2}
"""The client gets the response. The server gets the initiation, and then the keep-alive that confirms the keys."""


class WireGuard(Program):
    """Its device has the MTU that wg-quick would give it."""

    tools = (Tool("wg", "wireguard-tools"),)

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        end, device = place.end, place.device
        place.tunnel.accept("nagle")  # there is no TCP for it to apply to
        peer = f"peer {_encoded(_PUBLIC_KEYS[peer_of(end)])}"
        settings = f"private-key /proc/self/fd/0 listen-port {place.port} {peer} allowed-ips 0.0.0.0/0,::/0"
        if end == "client":  # Switching keep-alives on starts the handshake.
            settings += f" endpoint '{place.server}' persistent-keepalive 25"
        interval_s = place.tunnel.limit("security.persistentKeepalive") or 0
        if interval_s % 1:
            place.tunnel.refuse("security.persistentKeepalive", "WireGuard takes whole seconds")
        script = f"echo {_encoded(_PRIVATE_KEYS[end])} | wg set {device} {settings}"
        script += f" && wg set {device} {peer} persistent-keepalive {interval_s:.0f}"
        ip = [
            f"link add {device} mtu {self.mtu(place)} up type wireguard",
            f"address add {place.inside.with_prefix(end)} dev {device}",
        ]
        return LayerEnd(ip, device, ["sh", "-c", script], shaper=place.shaper, greetings=_GREETINGS[end])

    def mtu(self, place: Place) -> int:
        """As `Program.mtu`."""
        if not place.tunnel.flag("payload.followsPathMtu"):
            return super().mtu(place)
        return self.mtu_within(place, place.mtu_below - _WG_QUICK_ALLOWANCE)


def _encoded(key: str) -> str:
    return b64encode(bytes.fromhex(key)).decode()
