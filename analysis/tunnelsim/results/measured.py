"""measured.csv: a study's points as `tunnelsim measure` found them on real Linux."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from tunnelsim.common.errors import UserError
from tunnelsim.common.textfiles import read_text
from tunnelsim.results.csvfiles import read_table, require_numbers, unescape, with_texts

MEASURED_FILE = "measured.csv"
SETTINGS_COLUMN = "settings_digest"
"""Names all that the ini file and --set have set besides the variables, as `Manifest.settings` does for runs.csv."""


def is_measured_table(path: Path) -> bool:
    """Whether `tunnelsim measure` wrote it. A curve or a user's own table may have the same name."""
    return path.is_file() and SETTINGS_COLUMN in read_text(path).partition("\n")[0]


def read_measured_table(path: Path) -> pd.DataFrame:
    """Raises UserError if it is damaged."""
    table = with_texts(read_table(path, words=["config"]), unescape).rename(columns=unescape)
    if not {"config", "repetition", SETTINGS_COLUMN} <= set(table.columns):
        raise UserError(f"{path} is damaged: it lacks one of the columns config, repetition and {SETTINGS_COLUMN}.")
    require_numbers(path, table, metrics_in(table))
    return table


def metrics_in(table: pd.DataFrame) -> list[str]:
    """The columns that follow `repetition`, without those that tell how the table was made."""
    names = [str(name) for name in table.columns]
    after = names[names.index("repetition") + 1 :]
    return [name for name in after if name != SETTINGS_COLUMN and not name.endswith("_version")]
