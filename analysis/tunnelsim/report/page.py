"""Writes report.html: one page that needs no other file."""

from __future__ import annotations

import base64
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tunnelsim.report.claims import Verdict
from tunnelsim.report.glossary import Glossary
from tunnelsim.report.outline import topics_of
from tunnelsim.report.scorecard import HEADINGS, by_claim, count_verdicts, score_kinds, worst_points
from tunnelsim.report.section import build_section
from tunnelsim.results.store import current_commit, find_result_folders, result_folders
from tunnelsim.results.tables import format_number
from tunnelsim.study.description import KINDS


def write_report(tables: Path, out: Path, jobs: int = 1, rest: Path | None = None) -> Path:
    """Reads `tables`, and from `rest` the studies that it lacks, and writes the figures and the page to `out`. The page
    marks each study whose tables are not in `out`."""
    found = [*result_folders(rest), *find_result_folders(tables)] if rest else result_folders(tables)
    by_name = {folder.name: folder for folder in found}
    folders = sorted(by_name.values(), key=lambda folder: folder.name)
    if min(jobs, len(folders)) > 1:
        with ProcessPoolExecutor(min(jobs, len(folders))) as pool:
            sections = list(pool.map(build_section, folders, repeat(out)))
    else:
        sections = [build_section(folder, out) for folder in folders]
    glossary = Glossary()
    environment = Environment(loader=PackageLoader("tunnelsim.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(
        inline_svg=_inline_svg,
        number=format_number,
        prose=glossary.prose,
        by_claim=by_claim,
        worst_points=worst_points,
        count_verdicts=count_verdicts,
        score_kinds=score_kinds,
    )
    environment.globals.update(HEADINGS=HEADINGS, KINDS=KINDS, Verdict=Verdict, glossary=glossary)
    page = out / "report.html"
    html = environment.get_template("page.html.j2").render(topics=topics_of(sections), commit=current_commit())
    page.write_text(html, encoding="utf-8")
    return page


def _inline_svg(stem: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(Path(f"{stem}.svg").read_bytes()).decode()
