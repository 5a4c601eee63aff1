"""Lets today's shipped studies read the results that the first release stored for them."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from tunnelsim.results.manifest import Manifest

_ADDED_VARIABLES: dict[str, dict[str, str]] = {
    "nested-depth": {"cc": "reno"},
    "shootout": {"cc": "reno"},
    "vpn-handshakes": {"vpn": "openvpn"},
}
"""Those by which figures and claims now choose their runs, each with the one value that it had then."""


def migrated(manifest: Manifest, tables: dict[str, pd.DataFrame]) -> tuple[Manifest, dict[str, pd.DataFrame]]:
    """Such results count as partial, because the studies have gained points since. Others come back as they are."""
    if manifest.tables or Path(manifest.source).is_absolute():  # the first release kept no record of its tables
        return manifest, tables
    added = _ADDED_VARIABLES.get(manifest.source, {})
    added = {name: value for name, value in added.items() if name not in manifest.variables}
    manifest = manifest.model_copy(update={"variables": [*manifest.variables, *added], "partial": True})
    return manifest, {name: table.assign(**added) for name, table in tables.items()}
