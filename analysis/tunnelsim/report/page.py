"""Writes report.html: one page that needs no other file."""

from __future__ import annotations

import base64
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tunnelsim.report.claims import Judgement, Verdict, check_claims
from tunnelsim.report.errors import Reality, hold_against_reality
from tunnelsim.report.exports import export_claims
from tunnelsim.report.figures import CLAIMS_TABLE, Drawing, draw_figures
from tunnelsim.report.scorecard import HEADINGS, by_claim, count_verdicts, score_kinds, worst_points
from tunnelsim.results.store import Results, load_results, result_folders, study_of
from tunnelsim.results.tables import format_number
from tunnelsim.study.description import KINDS
from tunnelsim.study.study import Study


@dataclass(frozen=True)
class _Section:
    study: Study
    results: Results
    drawings: list[Drawing]
    judgements: list[Judgement]
    reality: Reality | None


def write_report(tables: Path, out: Path, jobs: int = 1) -> Path:
    """Reads `tables`, and writes the figures and the page to `out`. If the two differ, the page says so."""
    folders = result_folders(tables)
    if min(jobs, len(folders)) > 1:
        with ProcessPoolExecutor(min(jobs, len(folders))) as pool:
            sections = list(pool.map(_section, folders, repeat(out)))
    else:
        sections = [_section(folder, out) for folder in folders]
    environment = Environment(loader=PackageLoader("tunnelsim.report", "."), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(
        inline_svg=_inline_svg,
        number=format_number,
        by_claim=by_claim,
        worst_points=worst_points,
        count_verdicts=count_verdicts,
        score_kinds=score_kinds,
    )
    environment.globals.update(HEADINGS=HEADINGS, KINDS=KINDS, Verdict=Verdict)
    page = out / "report.html"
    html = environment.get_template("report.html.j2").render(sections=sections, stored=tables != out)
    page.write_text(html, encoding="utf-8")
    return page


def _section(folder: Path, out: Path) -> _Section:
    results = load_results(folder)
    study = study_of(results.manifest)
    drawings = draw_figures(study, results, out / folder.name / "figures")
    judgements = check_claims(study, results)
    export_claims(judgements, out / folder.name / "figures" / CLAIMS_TABLE)
    return _Section(study, results, drawings, judgements, hold_against_reality(study, results))


def _inline_svg(stem: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(Path(f"{stem}.svg").read_bytes()).decode()
