"""`tunnelsim report`."""

from __future__ import annotations

from typing import Annotated

import typer

from tunnelsim.cli.terminal import Out, console
from tunnelsim.common.machine import available_cores
from tunnelsim.common.paths import REFERENCE_RESULTS, RESULTS


def report(
    out: Out = RESULTS,
    stored: Annotated[bool, typer.Option("--stored", help="Draw the tables that came with the project.")] = False,
    with_stored: Annotated[
        bool, typer.Option("--with-stored", help="Use those tables only for the studies that DIR lacks.")
    ] = False,
) -> None:
    """Draw the figures, and write DIR/report.html."""
    from tunnelsim.report.page import write_report  # matplotlib is slow to load

    tables, rest = REFERENCE_RESULTS if stored else out, REFERENCE_RESULTS if with_stored else None
    console.print(f"Wrote {write_report(tables, out, available_cores(), rest)}")
