"""Computes from a guest's record the scalars that the model's ledger records, by the same definitions."""

from __future__ import annotations

import math
import statistics

from tunnelsim.measure.guest.experiment import End, Experiment, LayerRecord, Record, Transfer, peer_of
from tunnelsim.simulator.result_files import Scalars


def shortfall(experiment: Experiment, record: Record) -> str | None:
    """Why the run is no result, as the model would not take it for one either."""
    transfer, done = experiment.transfer, record.transfer
    if not experiment.is_required:
        return None
    if record.tunnels_up_at is None:
        return "the tunnels were not up by the sim-time-limit"
    has_end = transfer is not None and (transfer.size is not None or transfer.duration_s is not None)
    if has_end and not done.is_complete and done.failed_at is None and experiment.time_limit_s is not None:
        return "the transfer was not finished by the sim-time-limit"
    return None


def scalars_of(experiment: Experiment, record: Record) -> Scalars:
    """What real Linux cannot give is left out. None becomes NaN, which is an empty cell."""
    whole: dict[str, float | None] = {"setupTime": record.tunnels_up_at}
    scalars: Scalars = {}
    pings = record.pings
    if (transfer := experiment.transfer) and (started_at := record.transfer.started_at) is not None:
        whole |= _transfer_scalars(experiment, transfer, record, started_at)
        if transfer.interval_s is not None:
            whole |= _message_scalars(experiment, transfer, record)
        pings = [ping for ping in pings if started_at <= ping[0] <= _end_of(transfer, record)]
        if record.transfer.retransmissions is not None:
            scalars[f"{transfer.sender}.app[0].carrier", "retransmissions:count"] = record.transfer.retransmissions
    whole["loadedRtt"] = statistics.median(round_trip for _, round_trip in pings) if pings else None
    for number, layer in enumerate(record.layers, 1):
        found = _layer_scalars(layer, transfer.sender if transfer else "client")
        whole |= {f"layer{number}{name}": value for name, value in found.items()}
    return scalars | {("", name): math.nan if value is None else value for name, value in whole.items()}


def _has_given_up(record: Record) -> bool:
    return record.transfer.failed_at is not None and not record.transfer.is_complete


def _window_end(transfer: Transfer, record: Record) -> float:
    accepted_at = record.transfer.accepted_at
    return math.inf if transfer.window_s is None or accepted_at is None else accepted_at + transfer.window_s


def _end_of(transfer: Transfer, record: Record) -> float:
    done = record.transfer
    if _has_given_up(record) and _window_end(transfer, record) < math.inf:
        return _window_end(transfer, record)
    if _has_given_up(record):
        return max(done.last_read_at or 0, done.failed_at or 0)
    return done.last_read_at or 0 if done.is_complete else record.ended_at


def _transfer_scalars(
    experiment: Experiment, transfer: Transfer, record: Record, started_at: float
) -> dict[str, float | None]:
    done, end, window_end = record.transfer, _end_of(transfer, record), _window_end(transfer, record)
    begin = started_at if done.accepted_at is None else done.accepted_at
    if end < window_end and done.accepted_at is not None and done.opened_at is not None:
        begin = min(begin, done.opened_at + experiment.link.leaving[transfer.sender].delay_s)
    counted = done.bytes_read if done.bytes_in_window is None else done.bytes_in_window
    goodput = 8 * counted / (min(end, window_end) - begin) if end > begin else None
    has_stall = transfer.times_reads and done.last_read_at and not (_has_given_up(record) and window_end == math.inf)
    has_wire = done.bytes_read > 0 and not _has_given_up(record)
    is_endless = transfer.size is None and transfer.duration_s is None and done.failed_at is None
    return {
        "completed": None if is_endless else done.is_complete,
        "goodput": goodput,
        "totalGoodput": goodput,
        "transferTime": end - started_at if done.is_complete else None,
        "longestStall": max(done.longest_gap_s, end - (done.last_read_at or 0)) if has_stall else None,
        "gaveUpAt": done.failed_at,
        "forwardWirePerPayload": done.wire_bytes["client"] / done.bytes_read if has_wire else None,
        "reverseWirePerPayload": done.wire_bytes["server"] / done.bytes_read if has_wire else None,
    }


def _message_scalars(experiment: Experiment, transfer: Transfer, record: Record) -> dict[str, float | None]:
    """What differs from a bulk transfer. A run that ends early cannot tell lost messages from unsent ones."""
    done, written = record.transfer, (transfer.size or 0) // transfer.write_size
    read = done.bytes_read // transfer.write_size
    lost = written - read if done.is_complete else None
    scalars: dict[str, float | None] = {"completed": None, "transferTime": None, "lostMessages": lost}
    if not transfer.interval_s or done.opened_at is None or done.last_read_at is None:
        return scalars
    begin = done.opened_at + experiment.link.leaving[transfer.sender].delay_s
    end = max(done.last_read_at, begin + written * transfer.interval_s) if done.is_complete else done.last_read_at
    goodput = 8 * done.bytes_read / (end - begin) if read > 1 else None
    return scalars | {"goodput": goodput, "totalGoodput": goodput, "messageDelay": done.summed_delay_s / read}


def _layer_scalars(layer: LayerRecord, sender: End) -> dict[str, float | None]:
    """They count the end at which the data enters the layer."""
    scalars = {
        "QueueDrops": layer.drops.get(sender),
        "GaveUpAt": layer.failed_at.get(sender, layer.failed_at.get(peer_of(sender))),
    }
    return scalars | ({"Retransmissions": layer.retransmissions[sender]} if sender in layer.retransmissions else {})
