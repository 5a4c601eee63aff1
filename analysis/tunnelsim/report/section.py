"""What the report says about one study."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tunnelsim.report.claims import Judgement, Verdict, check_claims
from tunnelsim.report.errors import Reality, hold_against_reality
from tunnelsim.report.exports import export_claims
from tunnelsim.report.figures import CLAIMS_TABLE, Drawing, draw_figures
from tunnelsim.results.store import Results, load_results, study_of
from tunnelsim.study.study import Study


@dataclass(frozen=True)
class Section:
    """A study with its results, figures and claims."""

    study: Study
    results: Results
    drawings: list[Drawing]
    judgements: list[Judgement]
    reality: Reality | None
    is_stored: bool
    """Its tables came with the project."""

    @property
    def has_failing_claim(self) -> bool:
        """A known difference is no failure."""
        return any(judgement.verdict is Verdict.FAILS for judgement in self.judgements)

    @property
    def is_in_doubt(self) -> bool:
        """Whether a run or a claim has failed, or a table may be damaged."""
        return bool(self.results.manifest.failed_runs or self.results.doubts or self.has_failing_claim)

    @property
    def finding(self) -> str:
        """It is written about the study as shipped, so it is empty where other runs may contradict it."""
        manifest = self.results.manifest
        return "" if manifest.changes or manifest.partial or self.is_in_doubt else self.study.description.finding


def build_section(folder: Path, out: Path) -> Section:
    """Reads one study's results, and writes its figures and tables below `out`."""
    results = load_results(folder)
    study = study_of(results.manifest)
    drawings = draw_figures(study, results, out / folder.name / "figures")
    judgements = check_claims(study, results)
    export_claims(judgements, out / folder.name / "figures" / CLAIMS_TABLE)
    return Section(study, results, drawings, judgements, hold_against_reality(study, results), folder.parent != out)
