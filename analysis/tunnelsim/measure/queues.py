"""What a queue of the model is in the words of `tc`."""

from __future__ import annotations

import math

from tunnelsim.measure.settings import Settings

_DROP_TAIL = {"inet.queueing.queue.DropTailQueue", "QuickDropTailQueue"}
_FULL_FRAME = 1514


def qdisc_of(interface: Settings) -> str:
    """For the interface's submodule `queue`. Raises Refusal."""
    interface.accept("queueKind")
    queue, kind = interface / "queue", interface.type_of("queue")
    if kind not in {*_DROP_TAIL, "RedQueue", "CoDelQueue", "FqCoDelQueue"}:
        queue.refuse("typename", "the guest has the queues that queueKind names")
    if (limit := int(queue.number("packetCapacity"))) < 1:
        queue.refuse("packetCapacity", "the queue needs a limit of at least one frame")
    if kind in _DROP_TAIL:
        return f"pfifo limit {limit}"
    if kind == "RedQueue":
        queue.accept("useEcn", "expectedDatarate")
        return _red(queue / "red")
    timing = " ".join(f"{name} {queue.number(name) * 1e6:.0f}us" for name in ("target", "interval"))
    codel = f"codel limit {limit} {timing} {'ecn' if queue.flag('useEcn') else 'noecn'}"
    if kind == "CoDelQueue":
        return codel
    return f"fq_{codel} flows {queue.number('flows'):.0f} quantum {queue.number('quantum'):.0f}"


def _red(red: Settings) -> str:
    """Linux counts bytes, so each packet of the model's thresholds stands for a full frame."""
    sizes = {"limit": "packetCapacity", "min": "minth", "max": "maxth"}
    words = [f"{word} {red.number(name) * _FULL_FRAME:.0f}" for word, name in sizes.items()]
    words += [f"avpkt {_FULL_FRAME} burst {_burst(red)} probability {red.number('maxp')}"]
    words += [f"bandwidth {red.number('pkrate') * _FULL_FRAME * 8 / 1000:.0f}kbit", *["ecn"] * red.flag("useEcn")]
    return " ".join(["red", *words])


def _burst(red: Settings) -> int:
    """`tc` takes no weight. It finds the largest power of two at which a burst of this length stays below `min`."""
    least, wanted = red.number("minth"), red.number("wq")
    for burst in range(math.ceil(least), 100_000):
        weights = (0.5**exponent for exponent in range(1, 32))
        weight = next((w for w in weights if burst + 1 - least <= (1 - (1 - w) ** burst) / w), 0)
        if math.isclose(weight, wanted, rel_tol=0.05):
            return burst
        if weight < wanted:
            break
    return red.refuse("wq", "Linux's RED needs a power of two that suits minth, such as its default")
