"""The terms that the report explains."""

import re

from tunnelsim.report.glossary import Glossary


def linked(html):
    return re.findall(r'<a class="term" href="#term-([^"]+)"[^>]*>([^<]+)</a>', html)


def test_a_term_is_linked_once_in_each_passage_and_listed_once():
    glossary = Glossary()
    assert linked(glossary.prose("CMT needs SCTP's handshakes. CMT!", "a")) == [
        ("CMT", "CMT"),
        ("SCTP", "SCTP"),
        ("handshake", "handshakes"),
    ]
    assert linked(glossary.prose("CMT", "a")) == []
    assert linked(glossary.prose("CMT", "b")) == [("CMT", "CMT")]
    assert [term.name for term in glossary.used()] == ["CMT", "handshake", "SCTP"]


def test_names_code_and_parts_of_words_are_no_terms_and_nothing_is_taken_for_html():
    html = Glossary().prose("<b>ssh-window and vtTLSx, `window <i>` & more", "a")
    assert html == "&lt;b&gt;ssh-window and vtTLSx, <code>window &lt;i&gt;</code> &amp; more"
