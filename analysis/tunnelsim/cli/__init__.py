"""The `tunnelsim` command. Each of its subcommands has a file here."""

from __future__ import annotations

import io
import signal
import sys

import typer

from tunnelsim.cli.calibrate_command import calibrate
from tunnelsim.cli.check_command import check
from tunnelsim.cli.explain_command import explain
from tunnelsim.cli.fit_command import fit
from tunnelsim.cli.list_command import list_studies
from tunnelsim.cli.measure_command import measure
from tunnelsim.cli.open_command import open_study
from tunnelsim.cli.path_command import path
from tunnelsim.cli.report_command import report
from tunnelsim.cli.run_command import run
from tunnelsim.common.errors import UserError

app = typer.Typer(
    help="Simulates secure tunnels on OMNeT++ and INET.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("list")(list_studies)
app.command("run")(run)
app.command("measure")(measure)
app.command("explain")(explain)
app.command("open")(open_study)
app.command("report")(report)
app.command("check")(check)
app.command("calibrate")(calibrate)
app.command("fit")(fit)
app.command("path")(path)


def main() -> None:
    """Exits with 1 if a run or a claim fails, and with 2 on bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of a user's title
        sys.stdout.reconfigure(errors="backslashreplace")
    # As on Ctrl-C, unwind so that the simulations end too.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
