"""Runs tunnelsim's studies and turns their results into tables, figures and a report."""
