"""Writes each study's .anf for the IDE from its study.toml: `python -m tunnelsim.analysis_files`."""

from __future__ import annotations

import json
from pathlib import Path
from xml.etree import ElementTree

from tunnelsim.study.description import HeatMap, LineFigure, Where
from tunnelsim.study.study import Study, built_in_studies

_SCRIPT = 'import sys\nsys.path.append("..")\nimport study_chart\nstudy_chart.draw()\n'


def analysis_path(study: Study) -> Path:
    """Beside its ini file."""
    return study.ini_path.with_name(f"{study.name}.anf")


def analysis_text(study: Study) -> str:
    """A chart for each metric that is a recorded scalar, set out as the study's first figure of it."""
    root = ElementTree.Element("analysis", version="2")
    inputs = ElementTree.SubElement(root, "inputs")
    for pattern in ("results/*.sca", f"../../results/{study.name}/raw/*.sca"):
        ElementTree.SubElement(inputs, "input", pattern=pattern)
    charts = ElementTree.SubElement(root, "charts")
    for number, (column, (x, where)) in enumerate(_charted(study).items(), start=1):
        metric = study.metrics()[column]
        chart = ElementTree.SubElement(
            charts, "chart", id=str(number), name=column, type="MATPLOTLIB", template="generic_mpl"
        )
        ElementTree.SubElement(chart, "script").text = _SCRIPT
        properties = {
            **metric.model_dump(include={"module", "scalar", "combine", "scale"}),
            "x": x,
            "where": json.dumps(where),
            "x_label": study.label(x),
            "y_label": study.label(column),
        }
        for name, value in properties.items():
            ElementTree.SubElement(chart, "property", name=name, value=str(value))
    ElementTree.indent(root, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _charted(study: Study) -> dict[str, tuple[str, Where]]:
    plain = [name for name, metric in study.metrics().items() if not (metric.per or metric.only_if or "{" in name)]
    variables = study.ini.variables(study.configs(full=False)[0])
    charted: dict[str, tuple[str, Where]] = {}
    for figure in study.description.figures:
        if isinstance(figure, LineFigure | HeatMap) and figure.x in variables:
            for column in [figure.value] if isinstance(figure, HeatMap) else figure.y:
                if column in plain:
                    charted.setdefault(column, (figure.x, figure.where))
    return charted or {plain[0]: (next(iter(variables)), {})}


if __name__ == "__main__":
    for entry in built_in_studies():
        analysis_path(entry).write_text(analysis_text(entry), encoding="utf-8")
