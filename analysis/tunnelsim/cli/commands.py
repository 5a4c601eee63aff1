"""The list of subcommands."""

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
