"""Reading ini files. tests/simulation/test_ini_language.py holds the same reader against OMNeT++."""

import codecs

import pytest

from tunnelsim.common.errors import UserError
from tunnelsim.results.tables import read_measured
from tunnelsim.simulator.ned import Vocabulary, read_ned
from tunnelsim.simulator.strings import strings_in
from tunnelsim.study.description import read_description
from tunnelsim.study.file_names import hides_a_name, ned_hides_a_name, refers_to_files
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.study import find_study

INI = """[General]
*.size = ${size=1}MB  # ${commented=1}
include parts/link.ini
*.after = 1
[Config Base]
*.k = ${k=0..4}
[Config Quick]
extends = Base
*.name = ${name="a#b", \\
"c}"}
*.plan = ${plan={at: 1}, {at: [2, 3]} ! name}
"""


def test_variables_come_from_includes_and_base_sections(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/link.ini").write_text("*.rate = ${rate = 10,20}Mbps\nned-path = ../ned\n[Other]\n*.x = ${x=1}\n")
    (tmp_path / "omnetpp.ini").write_bytes(codecs.BOM_UTF8 + INI.replace("\n", "\r\n").encode())
    ini = IniFile.read(tmp_path / "omnetpp.ini")
    assert ini.variables("Quick") == {
        **{"name": '"a#b", "c}"', "plan": "{at: 1}, {at: [2, 3]} ! name"},
        **{"k": "0..4", "size": "1", "rate": "10,20"},
    }
    assert ini.option("General", "*.after") == "1"
    assert ini.ned_folders() == [tmp_path / "ned"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("include b.ini", r"b\.ini, included by .*a\.ini:1"),
        ("include .", "no such file"),
        ("include a.ini", "includes itself"),
        ("[General]\n*.k 2", r"a\.ini:2.*'\*\.k 2'"),
        ("[A]\n[B]\n[Config A]", r"a\.ini:3: the section A is given twice"),
        ("*.a = 1\n\n  *.b = 2", r"a\.ini:3.*indented"),
        ("[A]\n  *.b = 2", "An indented line continues"),
        ("[A]\nextends = Bse\n[Base]", r"Did you mean Base\?"),
        ("[A]\nextends = B\n[B]\nextends = A", "extends itself"),
        ("[A]\nextends = B, C\n[B]\n[C]\nextends = B", "contradicts"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, expected):
    (tmp_path / "a.ini").write_text(text)
    with pytest.raises(UserError, match=expected):
        IniFile.read(tmp_path / "a.ini").entries("General")


@pytest.mark.parametrize(("files", "times", "limit"), [(1200, 1, "100 deep"), (30, 2, "1,000 includes")])
def test_includes_have_limits(tmp_path, files, times, limit):
    for number in range(files):
        (tmp_path / f"{number}.ini").write_text(f"include {number + 1}.ini\n" * times)
    (tmp_path / f"{files}.ini").write_text("*.k = 1")
    with pytest.raises(UserError, match=limit):
        IniFile.read(tmp_path / "0.ini")


def test_sections_may_inherit_deeply(tmp_path):
    diamonds = "".join(
        f"[S{n}]\nextends = A{n}, B{n}\n[A{n}]\nextends = S{n + 1}\n[B{n}]\nextends = S{n + 1}\n" for n in range(50)
    )
    (tmp_path / "a.ini").write_text(f"{diamonds}[S50]\nrepeat = 7")
    assert IniFile.read(tmp_path / "a.ini").option("S0", "repeat") == "7"


@pytest.mark.parametrize(
    ("text", "configs"),
    [
        ("network = N\n[A]", ["General", "A"]),
        ("network = N\nabstract = true\n[A]", ["A"]),
        ("[A]\nnetwork = N\n[B]\nabstract = true", ["A"]),
        ("network = N\n[A]\n[Quick]", ["Quick"]),
    ],
)
def test_the_sections_that_a_bare_file_runs(tmp_path, text, configs):
    (tmp_path / "a.ini").write_text(text)
    assert find_study(str(tmp_path / "a.ini")).configs(full=False) == configs


READERS = {
    "a.ini": ("*.a = 1 # é\n", lambda path: IniFile.read(path).option("General", "*.a"), "1"),
    "a.toml": ('title = "é"\n', lambda path: read_description(path).title, "é"),
    "a.csv": ("k,y\né,1\n", lambda path: read_measured(path, ["y"]).k[0], "é"),
    "a.ned": ("network N { int k; } // é\n", lambda path: Vocabulary.read([path.parent]).types["k"], {"int"}),
}


@pytest.mark.parametrize("name", READERS)
def test_a_file_is_utf8_or_refused_by_name(tmp_path, name):
    text, read, expected = READERS[name]
    for encoding in ("utf-8", "utf-8-sig"):
        (tmp_path / name).write_text(text, encoding=encoding)
        assert read(tmp_path / name) == expected
    for encoding in ("utf-16", "utf-32", "latin-1"):
        (tmp_path / name).write_text(text, encoding=encoding)
        with pytest.raises(UserError, match=f"{name} is not UTF-8"):
            read(tmp_path / name)


def test_a_ned_file_with_a_mark_is_refused_with_the_cause(tmp_path):
    (tmp_path / "a.ned").write_text("network N {}", encoding="utf-8-sig")
    with pytest.raises(UserError, match=r"a\.ned, which has a byte-order mark"):
        read_ned(tmp_path / "a.ned")


def test_strings_are_found_beside_comments_with_quotes():
    ned = """// a 19" rack, it's full\nxml a = xmldoc("a.xml"); // "old.xml"\nobject b = readJSON('http://b\\'s');"""
    assert strings_in(ned) == ["a.xml", "http://b's"]


@pytest.mark.parametrize(
    ("key", "value", "is_hidden"),
    [
        ("x", 'readJSON("a.json")', False),
        ("x", """xmldoc( 'a.xml' , "/a" + "b")""", False),
        ("x", 'readCSV(absFilePath("a.csv"))', False),
        ("x", '"a" + string(1)', False),
        ("routingFile", '"a.mrt"', False),
        ("pcapFile", '"a" + string(1)', False),
        ("profile", 'true ? "linux" : "classic"', False),
        ("x", 'readJSON("a" + ".json")', True),
        ("x", "readFile (parent.name)", True),
        ("x", 'readFile(readFile("a"))', True),
        ("x", 'readFile("\\x61")', True),
        ("x", 'readXML(absFilePath("a") + ".xml")', True),
        ("x", 'eval("read" + "File(1)")', True),
        ("x", """xml("<set-param value='readJSON(parent.name)'/>")""", True),
        ("routingFile", '"a" + string(1)', True),
        ("filename", "parent.name", True),
        ("trace", '"a" + string(1)', True),
        ("trace", 'path == "lte" ? "a.csv" : k > 1 ? "b.csv" : ""', False),
        ("trace", 'k > 1 ? "a" : "b" + ".csv"', True),
        ("trace", '"a" + (k > 1 ? "b" : "c")', True),
    ],
)
def test_a_name_that_only_the_run_knows_is_noticed(key, value, is_hidden):
    assert hides_a_name(f"**.{key}", value, {"trace"}) is is_hidden
    assert ned_hides_a_name(f"module M {{ string {key} @mutable = {value}; }} // eval(", {"trace"}) is is_hidden


def test_a_data_file_may_name_others():
    assert refers_to_files(b'{a: readJSON("b.json")}')
    assert refers_to_files(b'<!DOCTYPE a [<!ENTITY b SYSTEM "b.xml">]><a>&b;</a>')
    assert not refers_to_files(b'<?xml version="1.0"?><config/>')
