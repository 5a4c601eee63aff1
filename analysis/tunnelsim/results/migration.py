"""Lets today's shipped studies read the results that the first release stored for them."""

from __future__ import annotations

import pandas as pd

from tunnelsim.results.manifest import Manifest

_GROWN_STUDIES: dict[str, dict[str, str]] = {
    "dtls-tunnel": {},
    "nested-depth": {"cc": "reno"},
    "shootout": {"cc": "reno"},
    "ssh-forwarding": {},
    "ssh-schedulers": {},
    "vpn-handshakes": {"vpn": "openvpn"},
}
"""They have gained points since. Each has the new variables by which runs are chosen, with the values of that time."""


def migrated(manifest: Manifest, tables: dict[str, pd.DataFrame]) -> tuple[Manifest, dict[str, pd.DataFrame]]:
    """Such results count as partial. Others come back as they are."""
    if manifest.tables or manifest.source not in _GROWN_STUDIES:  # the first release kept no record of its tables
        return manifest, tables
    added = {name: value for name, value in _GROWN_STUDIES[manifest.source].items() if name not in manifest.variables}
    manifest = manifest.model_copy(update={"variables": [*manifest.variables, *added], "partial": True})
    return manifest, {name: table.assign(**added) for name, table in tables.items()}
