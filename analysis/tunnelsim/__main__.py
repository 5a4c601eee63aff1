"""Lets `python -m tunnelsim` stand for the command."""

from tunnelsim.cli import main

main()
