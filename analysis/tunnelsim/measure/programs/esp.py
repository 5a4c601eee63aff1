"""`esp`: the kernel's own ESP, in tunnel mode by policy and with static keys."""

from __future__ import annotations

from itertools import takewhile

from tunnelsim.measure.guest.experiment import End, LayerEnd, address_of, peer_of
from tunnelsim.measure.programs.program import Place, Program

_MOST_IN_A_ROW = 6  # the kernel's XFRM_MAX_DEPTH
_KEY_BYTES = {"aes-128-gcm": 16, "aes-256-gcm": 32}
_SALT_BYTES = 4
_HEADERS_AND_TAG = 20 + 8 + 8 + 16  # IP, ESP, the IV and the check value


class Esp(Program):
    """It has no device of its own: its address is a further one of the device below."""

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        end, peer, layer, device = place.end, peer_of(place.end), place.layer, place.device_below
        if (cipher := place.tunnel.text("security.cipher").lower()) not in _KEY_BYTES:
            place.tunnel.refuse("security.cipher", f"the guest's ESP has {' and '.join(_KEY_BYTES)}")
        place.tunnel.accept("nagle")  # there is no TCP for it to apply to
        # The kernel looks a policy up only once, so that of ESP inside ESP names the layers around it too.
        in_a_row = 1 + sum(1 for _ in takewhile(lambda below: not below.command, reversed(place.below)))
        if in_a_row > _MOST_IN_A_ROW:
            place.tunnel.refuse("layers", f"Linux nests ESP directly in ESP at most {_MOST_IN_A_ROW} deep")
        own = address_of(end, layer)
        ip = [f"address add {own}/32 dev {device}"]
        ip += [f"route add {address_of(peer, layer)} dev {device} src {own} mtu {super().mtu(place)}"]
        for sender, direction in ((end, "out"), (peer, "in")):
            key = f"{layer:02x}" * (_KEY_BYTES[cipher] + _SALT_BYTES)
            templates = " ".join(f"tmpl {_association(sender, layer - step)}" for step in range(in_a_row))
            ip.append(f"xfrm state add {_association(sender, layer)} aead rfc4106(gcm(aes)) 0x{key} 128")
            ip.append(f"xfrm policy add {_addresses(sender, layer)} dir {direction} {templates}")
        return LayerEnd(ip, device)

    def mtu(self, place: Place) -> int:
        """As the kernel works it out, with the padding to four bytes and the trailer's two."""
        return min(super().mtu(place), (place.mtu_below - _HEADERS_AND_TAG) // 4 * 4 - 2)


def _addresses(sender: End, layer: int) -> str:
    return f"src {address_of(sender, layer)} dst {address_of(peer_of(sender), layer)}"


def _association(sender: End, layer: int) -> str:
    return f"{_addresses(sender, layer - 1)} proto esp spi {256 + layer} mode tunnel"
