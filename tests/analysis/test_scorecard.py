"""Keeps the scorecard of the built-in studies honest, as far as a program can tell."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from tunnelsim.common.paths import REFERENCE_RESULTS, ROOT
from tunnelsim.report.claims import Verdict, check_claims
from tunnelsim.report.scorecard import score_kinds
from tunnelsim.results.store import load_results
from tunnelsim.results.tables import factors_of, select
from tunnelsim.study.study import built_in_studies, find_study

CLAIMS = [claim for study in built_in_studies() for claim in study.description.claims]
OUTSIDE_SOURCE = re.compile(r"measured/\w+\.csv|(Seggelmann|Moura et al\.|Joaquim et al\.|Delhaye|Mathis|Paquin), ")
OWN_RESULT = "The model's own result."


def titles(claims):
    return [claim.title for claim in claims]


def test_a_predicted_or_calibrated_claim_has_a_source_outside_the_model():
    compared = [claim for claim in CLAIMS if claim.kind in {"predicted", "calibrated"}]
    assert titles(claim for claim in compared if not OUTSIDE_SOURCE.match(claim.source)) == []


def test_a_prediction_has_a_figure_from_outside_and_no_mere_bound():
    predictions = [claim for claim in CLAIMS if claim.kind == "predicted"]
    assert titles(claim for claim in predictions if claim.measured is None and claim.expected is None) == []


@pytest.mark.parametrize("study", [s for s in built_in_studies() if s.description.fits], ids=lambda study: study.name)
def test_no_prediction_covers_a_point_to_which_a_cost_was_fitted(study):
    runs = load_results(REFERENCE_RESULTS / study.name).runs
    # No CPU cost changes a size in bytes.
    predictions = [c for c in study.description.claims if c.kind == "predicted" and not c.metric.endswith("_bytes")]
    for fit in study.description.fits:
        fitted_runs = select(runs, fit.where)
        assert not fitted_runs.empty
        assert titles(claim for claim in predictions if not select(fitted_runs, claim.where).empty) == []


def test_a_claim_of_conformance_names_its_standard():
    assert titles(c for c in CLAIMS if c.kind == "conformance" and not re.match(r"RFC \d+", c.source)) == []


def test_findings_and_no_other_claims_cite_the_model_itself():
    assert titles(c for c in CLAIMS if (c.kind == "finding") != c.source.startswith(OWN_RESULT)) == []


def test_no_title_or_source_leans_on_the_claim_before_it():
    leaning = re.compile(r"(And|So|Nor|It|Its|The rest|The same( at| for|$)|(With|Without|Above) it)\b")
    assert titles(c for c in CLAIMS if leaning.match(c.title) or leaning.match(c.source)) == []
    assert [title for title, count in Counter(titles(CLAIMS)).items() if count > 1] == []


def test_no_bound_against_other_runs_is_met_exactly_by_equal_runs():
    """Such a claim says "faster" or "slower", and would hold for a feature that does nothing."""
    comparisons = [claim for claim in CLAIMS if claim.baseline is not None]
    assert titles(c for c in comparisons if (1 if c.minus is None else 0) in (c.at_least, c.at_most)) == []


def test_the_readme_and_the_manual_count_the_claims_of_the_stored_results():
    judgements = [j for s in built_in_studies() for j in check_claims(s, load_results(REFERENCE_RESULTS / s.name))]
    scores = score_kinds(judgements)
    for page in ("README.md", "docs/validation.md"):
        text = (ROOT / page).read_text()
        assert f" {len(CLAIMS)} claims" in text
        for kind, score in scores.items():
            assert (
                f"| {kind.capitalize()} | {score.total()} | {score[Verdict.HOLDS]} | {score[Verdict.DIFFERS]} |" in text
            )


def switched_off(study, results, claim, off):
    """The results as if each run that has a counterpart with the values `off` had behaved like it."""
    runs, metric = results.runs, claim.metric
    others = [name for name in factors_of(study, runs, results.manifest.variables) if name not in off]
    counterparts = select(runs, off).groupby(others, dropna=False)[metric].mean()
    values = runs[others].join(counterparts, on=others)[metric]
    if claim.baseline and claim.baseline.keys() == off.keys():
        values = values.drop(select(runs, claim.baseline).index).reindex(runs.index)
    return replace(results, runs=runs.assign(**{metric: values.fillna(runs[metric])}))


@pytest.mark.parametrize(
    ("name", "title", "off"),
    [
        ("dccp", "At 1% loss", {"loss_pct": 0}),
        ("dtls-handshake", "With a cookie", {"cookie": "off"}),
        ("dtls-handshake", "A resumed", {"resumption": "off"}),
        ("dtls-handshake", "Under loss, an MTU", {"mtu": 1500}),
        ("dtls-heartbeat", "With mobility", {"mobility": "off"}),
        ("dtls-heartbeat", "A peer that forbids", {"peer": "allowed"}),
        ("dtls-mobility", "A mobile DTLS session", {"mobility": "off"}),
        ("dtls-pmtu", "With ICMP", {"icmp": "blocked"}),
        ("dtls-pmtu", "A transfer completes", {"path_mtu": 1500}),
        ("dtls-sctp-handshake", "With SACK-IMMEDIATELY", {"sack_immediately": "off"}),
        ("dtls-sctp-rekey", "Accepting the previous epoch", {"epochs": 1}),
        ("dtls-sctp-safety", "With draining", {"drain": "off"}),
        ("dtls-sctp-safety", "With AUTH, an adversary on the path cannot reorder", {"auth": "off"}),
        ("dtls-sctp-safety", "With AUTH, an adversary on the path cannot remove", {"auth": "off"}),
        ("dtls-sctp-throughput", "AUTH costs", {"system": "sctp"}),
        ("dtls-spoofing", "The adversary sends", {"attack": "none"}),
        ("dtls-tunnel", "A mobile tunnel survives", {"mobility": "off"}),
        ("data-channels", "DTLS over SCTP takes two", {"system": "data_channel"}),
        ("data-channels", "Bundled messages", {"system": "dtls_over_sctp"}),
        ("data-channels", "On sixteen", {"streams": 1}),
        ("nested-depth", "Without loss or delay", {"k": 0}),
        ("nested-depth", "At 1% loss", {"k": 0}),
        ("nested-depth", "At 3% loss", {"k": 0}),
        ("nested-depth", "At 5% loss", {"k": 0}),
        ("nested-depth", "Under loss, textbook TCP", {"tcp": "linux"}),
        ("nested-exposure", "Two or more of MultiTLS's suites", {"suites": "same"}),
        ("nested-exposure", "For two and four layers", {"suites": "default"}),
        ("nested-outage", "With Linux's TCP, up to four", {"tcp": "classic"}),
        ("nested-outage", "Two tunnels over UDP", {"tunnel": "tls"}),
        ("nested-rivals", "vtTLS takes at most", {"system": "multitls"}),
        ("nested-rivals", "DTLS in a tunnel", {"system": "multitls"}),
        ("nested-web", "One or two tunnels", {"path": "proxy"}),
        ("openvpn-options", "tls-crypt adds", {"option": "default"}),
        ("openvpn-options", "A TAP device costs", {"option": "default"}),
        ("openvpn-options", "Under loss, cutting", {"option": "default"}),
        ("openvpn-options", "Renewing the key", {"transition_s": 3600}),
        ("openvpn-options", "The transition window", {"transition_s": 0}),
        ("openvpn-options", "With pingRestart", {"restart_s": 0}),
        ("openvpn-options", "OpenVPN's fragment", {"option": "default"}),
        ("sctp-security", "For bundled messages of 32 bytes, TLS and DTLS", {"system": "ipsec"}),
        ("sctp-security", "For 16 KiB messages, IPsec and", {"system": "tls"}),
        ("sctp-security", "Under TLS over SCTP, no unordered", {"system": "dtls"}),
        ("sctp-security", "Under TLS over SCTP, no message is given up", {"system": "dtls"}),
        ("sctp-security", "Every way to secure SCTP but TLS keeps unordered", {"feature": "ordered"}),
        ("sctp-security", "Every way to secure SCTP but TLS keeps partial", {"feature": "ordered"}),
        ("sctp-security", "Under every way to secure SCTP, other streams", {"streams": 1}),
        ("sctp-security", "With security above or inside SCTP", {"feature": "one_path"}),
        ("sctp-security", "An adversary reads no payload", {"system": "plain"}),
        ("sctp-security", "Secure SCTP from level 2 on", {"system": "s_sctp_1"}),
        ("sctp-security", "Secure SCTP at level 3, IPsec", {"system": "s_sctp_2"}),
        ("sctp-security", "A forged ABORT ends", {"adversary": "none"}),
        ("sctp-security", "Secure SCTP and Secure Socket SCTP deliver", {"system": "dtls_rfc6083"}),
        ("sctp-security", "Secure SCTP and Secure Socket SCTP let", {"system": "dtls"}),
        ("ssh-blocking", "At 1% loss, about 5%", {"carrier": "sctp_as_tcp"}),
        ("ssh-cmt", "With CMT", {"links": 1}),
        ("ssh-encryption-chunk", "For small messages", {"encryption": "per_message"}),
        ("ssh-encryption-chunk", "Encrypting in both", {"encryption": "per_message"}),
        ("ssh-fairness", "Weighted by", {"weighted": "off"}),
        ("ssh-forwarding", "UDP that SSH forwards over SCTP keeps", {"carrier": "tcp"}),
        ("ssh-forwarding", "DCCP that SSH forwards over SCTP keeps", {"carrier": "tcp"}),
        ("ssh-outage", "An outage of any length", {"carrier": "sctp_as_tcp"}),
        ("ssh-outage", "With FreeBSD's timers", {"backoff": "rfc"}),
        ("ssh-schedulers", "With round-robin", {"scheduler": "fcfs"}),
        ("ssh-schedulers", "Among the weights", {"scheduler": "interleaved_fair_bandwidth"}),
        ("ssh-schedulers", "Priority delivers", {"scheduler": "round_robin"}),
        ("ssh-schedulers", "Under loss, per-packet", {"scheduler": "round_robin"}),
        ("ssh-schedulers", "Behind large messages, preemption", {"scheduler": "priority"}),
        ("ssh-schedulers", "Behind large messages, interleaving", {"scheduler": "priority"}),
        ("ssh-schedulers", "Interleaving keeps", {"scheduler": "preemptive"}),
        ("vpn-handshakes", "The public-key engine gains more at 2048", {"crypto": "software"}),
        ("vpn-handshakes", "The public-key engine gains more at 4096", {"crypto": "software"}),
        ("vpn-handshakes", "IKEv2 sets IPsec up", {"vpn": "openvpn"}),
        ("sctp-ipsec", "Without lists", {"sas": "on_demand"}),
        ("sctp-ipsec", "With lists and a replay window", {"replay_window": 256}),
        ("vpn-latency", "A ping through OpenVPN", {"vpn": "ipsec"}),
        ("vpn-transfer", "The kernel's IPsec", {"vpn": "openvpn"}),
        ("vpn-transfer", "Polling the crypto engine", {"crypto": "interrupt"}),
        ("vpn-transfer", "Waiting for the engine's interrupts", {"crypto": "polling"}),
        ("vpn-transfer", "With interrupts, the crypto engine slows", {"crypto": "software"}),
        ("vpn-transfer", "With interrupts, the crypto engine speeds", {"crypto": "software"}),
        ("vpn-transfer", "Using the engine only for long packets is never 5% slower than s", {"crypto": "interrupt"}),
        ("vpn-transfer", "Using the engine only for long packets is never 5% slower than u", {"crypto": "software"}),
        ("vttls", "vtTLS's handshake", {"k": 1}),
        ("vttls", "vtTLS with two suites sends", {"k": 1}),
    ],
)
def test_a_claim_fails_on_the_stored_runs_that_lack_its_mechanism(name, title, off):
    study, results = find_study(name), load_results(REFERENCE_RESULTS / name)
    (claim,) = (claim for claim in study.description.claims if claim.title.startswith(title))
    study = replace(study, description=study.description.model_copy(update={"claims": [claim]}))
    assert Verdict.FAILS not in {judgement.verdict for judgement in check_claims(study, results)}
    judgements = check_claims(study, switched_off(study, results, claim, off))
    assert Verdict.FAILS in {judgement.verdict for judgement in judgements}


def test_make_runs_the_studies_that_the_readmes_findings_name():
    findings = (ROOT / "README.md").read_text().partition("## What it finds")[2].partition("\n## ")[0]
    listed = re.search(r"^FINDINGS := ((?:.*\\\n)*.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    assert sorted(re.findall(r"\(`([\w-]+)`\)", findings)) == sorted(re.findall(r"[\w-]+", listed))
