"""What a carrier's settings mean for a real socket."""

from __future__ import annotations

from tunnelsim.measure.settings import Settings

_CONTROLLERS = ("reno", "cubic", "bbr")


def controller_of(carrier: Settings, host: Settings) -> str:
    """The congestion control of a TcpCarrier: its own, or else its host's."""
    owner = carrier if carrier.text("congestionControl") else host / "tcp"
    if (name := owner.text("congestionControl")) not in _CONTROLLERS:
        owner.refuse("congestionControl", f"the guest has {', '.join(_CONTROLLERS)}")
    return name
