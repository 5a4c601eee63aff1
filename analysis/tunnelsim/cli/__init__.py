"""The `tunnelsim` command. Each of its subcommands has a file here."""

from __future__ import annotations

import gc
import io
import signal
import sys

from tunnelsim.common.errors import UserError


def main() -> None:
    """Exits with 1 if a run or a claim fails, and with 2 on bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of a user's title
        sys.stdout.reconfigure(errors="backslashreplace")
    # As on Ctrl-C, unwind so that the simulations end too.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    # Loading pandas and matplotlib makes many objects that last, and searching them for garbage slows every call.
    gc.set_threshold(200_000)
    try:
        from tunnelsim.cli.commands import app

        app()
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # nor need Python search them as it ends
