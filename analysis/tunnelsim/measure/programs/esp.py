"""`esp`: the kernel's own ESP, in tunnel mode by policy and with static keys."""

from __future__ import annotations

from itertools import takewhile

from tunnelsim.measure.guest.experiment import End, LayerEnd, Subnet, peer_of
from tunnelsim.measure.programs.program import Place, Program

_MOST_IN_A_ROW = 6  # the kernel's XFRM_MAX_DEPTH
_KEY_BYTES = {"aes-128-gcm": 16, "aes-256-gcm": 32}
_SALT_BYTES = 4
_HEADERS_AND_TAG = 8 + 8 + 16  # ESP, the IV and the check value


class Esp(Program):
    """It has no device of its own: its address is a further one of the device below."""

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        end, peer, layer, device = place.end, peer_of(place.end), place.layer, place.device_below
        if place.tunnel.text("security.keying") != "static":
            place.tunnel.refuse("security.keying", 'the guest has no IKE daemon. Set `**.keying = "static"`')
        if (cipher := place.tunnel.text("security.cipher").lower()) not in _KEY_BYTES:
            place.tunnel.refuse("security.cipher", f"the guest's ESP has {' and '.join(_KEY_BYTES)}")
        place.tunnel.accept("nagle")  # there is no TCP for it to apply to
        # The kernel looks a policy up only once, so that of ESP inside ESP names the layers around it too.
        in_a_row = 1 + sum(1 for _ in takewhile(lambda below: not below.command, reversed(place.below)))
        if in_a_row > _MOST_IN_A_ROW:
            place.tunnel.refuse("layers", f"Linux nests ESP directly in ESP at most {_MOST_IN_A_ROW} deep")
        own = place.inside.address_of(end)
        ip = [f"address add {own} dev {device}{' nodad' * (place.inside.ip_version == 6)}"]
        ip += [f"route add {place.inside.address_of(peer)} dev {device} src {own} mtu {super().mtu(place)}"]
        for sender, direction in ((end, "out"), (peer, "in")):
            key = f"{layer:02x}" * (_KEY_BYTES[cipher] + _SALT_BYTES)
            templates = " ".join(
                f"tmpl {_association(sender, place.subnets[layer - 1 - step])}" for step in range(in_a_row)
            )
            # Without the flag, a state carries only its own version of IP.
            state = f"{_association(sender, place.outside)} flag af-unspec"
            ip.append(f"xfrm state add {state} aead rfc4106(gcm(aes)) 0x{key} 128")
            ip.append(f"xfrm policy add {_addresses(sender, place.inside)} dir {direction} {templates}")
        return LayerEnd(ip, device)

    def mtu(self, place: Place) -> int:
        """As the kernel works it out, with the padding to four bytes and the trailer's two."""
        return self.mtu_within(place, (place.mtu_below - place.outside.header_bytes - _HEADERS_AND_TAG) // 4 * 4 - 2)


def _addresses(sender: End, subnet: Subnet) -> str:
    return f"src {subnet.address_of(sender)} dst {subnet.address_of(peer_of(sender))}"


def _association(sender: End, outside: Subnet) -> str:
    return f"{_addresses(sender, outside)} proto esp spi {257 + outside.layer} mode tunnel"
