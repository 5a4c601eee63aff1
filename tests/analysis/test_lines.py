"""The axes of line and bar figures."""

from tunnelsim import load
from tunnelsim.report.plots.lines import draw_lines
from tunnelsim.study.study import find_study


def test_the_axis_starts_at_zero_unless_a_value_lies_below_it():
    study = find_study("roaming")
    [spec] = [figure for figure in study.description.figures if figure.name == "following"]
    runs = load("roaming", stored=True).query("handover == '3g_to_wifi'")

    def bottom(stack):
        return draw_lines(study, spec, runs[runs["stack"] == stack], runs[:0], [], {}).axes[0].get_ylim()[0]

    assert bottom("quic") == 0
    assert bottom("wireguard") < runs["extra_s"].min() < 0


def test_a_panel_has_no_place_for_a_bar_that_was_not_run():
    study = find_study("ip-versions")
    [spec] = [figure for figure in study.description.figures if figure.name == "overhead"]
    runs = load("ip-versions", stored=True)
    narrow, wide = draw_lines(study, spec, runs, runs[:0], [], {}).axes
    assert {tick.get_text() for tick in narrow.get_xticklabels()} == {"esp", "wireguard", "openvpn", "quic", "tls"}
    assert len(wide.get_xticklabels()) == 9
