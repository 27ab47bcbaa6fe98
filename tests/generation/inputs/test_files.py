"""What every reader shares: encodings, formats, sheets and limits."""

import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.limits import MAX_ROWS
from generation.inputs.files.tables import read_table
from generation.inputs.files.texts import read_texts
from generation.inputs.files.wordlists import read_words
from tests.generation.inputs.saving import saved, workbook

WORDS = st.text("abcèñß", min_size=2, max_size=6)
TEXTS = st.lists(st.sampled_from(["È", "€5", "a,b", "c;", '"so"', "#", "|", "1,000", "null"]), min_size=1).map(" ".join)


def table(file, *columns):
    return [list(row.values.values()) for row in read_table(file, {c: c for c in columns}, columns, "", Reading())]


def zipped(name, content=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(WORDS, TEXTS, WORDS).map(list), min_size=1, max_size=5), st.data())
def test_a_table_comes_back_however_it_was_saved(rows, data):
    file = data.draw(saved([["word", "text", "tag"], *rows]))
    assert table(file, "word", "text", "tag") == rows
    assert [text for _, text in read_texts(file, Reading(), "text")] == [row[1] for row in rows]
    assert read_words(file, Reading()) == list(dict.fromkeys(row[0] for row in rows))


WRITTEN = {
    "cp1252": "Il traghetto lascia il porto quando la marea è alta, e arriva in città prima che faccia buio.",
    "cp1250": "Zażółć gęślą jaźń, powiedział żółw, który szedł przez łąkę do źródła.",
    "cp1251": "Паром отходит от пристани, когда вода поднимается достаточно высоко.",
    "cp1253": "Το πλοίο φεύγει από το λιμάνι όταν ο καιρός είναι καλός και ήσυχος.",
    "cp932": "天気が良い日には、船は朝早く港を出ます。私たちは駅で待っています。",
}


@pytest.mark.parametrize("code_page", WRITTEN)
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_a_text_is_not_garbled_and_its_encoding_is_named(code_page, encoding):
    data, reading = WRITTEN[code_page].encode(encoding or code_page), Reading()
    assert list(read_texts(InputFile("s.txt", data), reading)) == [(1, WRITTEN[code_page])]
    assert data.decode(str(reading)).removeprefix("\ufeff") == WRITTEN[code_page]


def test_a_given_encoding_overrides_and_a_late_accent_is_seen():
    assert InputFile("s.txt", "It is €5.".encode("cp1252")).read_as(None, "cp1251").text == "It is Ђ5."
    assert InputFile("s.txt", ("plain words " * 30_000 + "città").encode()).text.endswith("città")
    with pytest.raises(UserError, match='cannot be read as "klingon"'):
        _ = InputFile("s.txt", b"a", given_encoding="klingon").text


@pytest.mark.parametrize("read", [read_words, lambda *given: list(read_texts(*given))])
@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("a.txt", rb"{\rtf1\ansi cat\par dog}", "rich text"),
        ("a.pdf", b"%PDF-1.4\n1 0 obj", "PDF"),
        ("a.xlsx", b"%PDF-1.4\n1 0 obj", "PDF"),
        ("a.csv", b"\n<!DOCTYPE html>\n<html>", "web page"),
        ("a.docx", zipped("word/document.xml"), "Word document"),
        ("a.csv", workbook(Data=[["cat"]]), "Excel workbook"),
        ("a.zip", zipped("a.csv"), "archive"),
    ],
    ids=range(7),
)
def test_another_kind_of_file_is_named(read, name, data, kind):
    with pytest.raises(UserError, match=f"seems to be an? .*{kind}"):
        read(InputFile(name, data), Reading())


def test_a_larger_sheet_is_not_taken_for_the_one_that_was_meant():
    file = InputFile("w.xlsx", workbook(Easy=[["word"], ["cat"]], Rest=[["word"], *([w * 2] for w in "abcdefgh")]))
    with pytest.raises(UserError, match=r'several sheets \("Easy", "Rest"\)'):
        read_words(file, Reading())
    assert read_words(file.read_as("easy"), Reading()) == ["cat"]
    assert len(read_words(file.read_as("all"), Reading())) == 9
    with pytest.raises(UserError, match='Did you mean "Easy"'):
        read_words(file.read_as("Eesy"), Reading())


def test_a_small_sheet_behind_the_data_is_passed_over():
    file = InputFile("w.xlsx", workbook(Words=[["word"], *([w * 2] for w in "abcdefgh")], Key=[["by"], ["me"]]))
    assert len(read_words(file, reading := Reading())) == 8
    assert 'sheet "Words"' in str(reading)


def test_a_full_sheet_named_notes_is_not_passed_over_for_a_small_one():
    file = InputFile("s.xlsx", workbook(Notes=[[f"Patient {n} is well."] for n in range(9)], Key=[["By"], ["Me"]]))
    with pytest.raises(UserError, match="several sheets"):
        list(read_texts(file, Reading()))


def test_columns_past_the_thousandth_are_read():
    file = InputFile("t.xlsx", workbook(Data=[[f"c{n}" for n in range(1200)], list(range(1200))]))
    assert table(file, "c0", "c1199") == [["0", "1199"]]


@pytest.mark.parametrize(("offset", "value"), [(8, 1), (8, 0x20), (8, 0x40), (10, 99), (10, 12), (10, 14), (6, 99)])
def test_a_workbook_with_unusual_zip_flags_gets_a_message(offset, value):
    data = bytearray(workbook(Data=[["cat"]]))
    data[data.rindex(b"PK\x01\x02") + offset] = value
    with pytest.raises(UserError, match="not a workbook that can be read"):
        read_words(InputFile("w.xlsx", bytes(data)), Reading())


@pytest.mark.parametrize("record", [{"word": "\ud800"}, {"\udfff": "cat"}])
def test_half_a_character_gets_a_message(record):
    with pytest.raises(UserError, match="half a character"):
        read_words(InputFile("w.jsonl", json.dumps(record).encode()), Reading())


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("read", [read_words, lambda *given: list(read_texts(*given))])
def test_too_many_rows_are_refused_before_any_is_read(name, read):
    with pytest.raises(UserError, match="more than 2,000,000 rows"):
        read(InputFile(name, b'"broken\n' + b"a\n" * MAX_ROWS), Reading())
