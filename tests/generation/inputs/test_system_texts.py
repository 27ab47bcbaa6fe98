import json
from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.inputs.files.texts import TextColumn
from generation.inputs.sources import SourceRows, read_sources
from generation.inputs.system_texts import read_system_texts
from generation.spec import SourcesSpec

TEXTS = ["# A heading", "", 'He said "no", twice.', "It ended.", ""]


def sources(content, name="s.txt", **options):
    file = InputFile(name, content.encode())
    return read_sources(SourcesSpec(file=name, **options), "en", 0, lambda _: iter([file]))


def system(content, count, name="t.txt", **options):
    return read_system_texts(InputFile(name, content.encode()), SourceRows({}, count), TextColumn(**options))


def test_sources_keep_their_rows_through_gaps_repeats_and_sampling():
    content = "sentence\nOne.\n\nOne.\n1234\nTwo.\nThree.\n\n\n"
    assert astuple(sources(content))[:2] == ({0: "One.", 4: "Two.", 5: "Three."}, 6)
    sampled = sources(content, sample=2)
    assert (len(sampled.texts), sampled.count) == (2, 6)
    assert sampled.texts.items() < sources(content).texts.items()


def test_a_cell_of_two_lines_is_one_row():
    assert astuple(sources('id,text\n1,"One\nmore."\n2,\n3,Two.\n', "s.csv"))[:2] == ({0: "One more.", 2: "Two."}, 3)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("t.txt", "\n".join(TEXTS) + "\n", {}),
        ("t.out", "\r\n".join(TEXTS) + "\r\n\r\n\r\n", {}),
        ("t.txt", "simple\n" + "\n".join(TEXTS) + "\n", {"header": True}),
        ("t.csv", 'text\n# A heading\n\n"He said ""no"", twice."\nIt ended.\n\n', {}),
        ("t.tsv", "id\tmine\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(TEXTS)), {"column": "mine"}),
    ],
)
def test_an_empty_row_is_a_missing_text_and_shifts_nothing(name, content, options):
    texts, summary = system(content, 5, name, **options)
    assert texts == TEXTS
    assert "3 texts, 2 missing" in summary


@pytest.mark.parametrize(("count", "message"), [(4, "3 rows, and the sources have 4"), (2, "header = true")])
def test_another_number_of_rows_gives_both_counts(count, message):
    with pytest.raises(UserError, match=message):
        system("One.\nTwo.\nThree.\n", count)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def matched(content, name="t.jsonl", ids=("a", "b", "c"), **options):
    theirs = sources(lines(*({"id": id_, "text": f"Source {id_}."} for id_ in ids)), "s.jsonl")
    return read_system_texts(InputFile(name, content.encode()), theirs, TextColumn(**options))[0]


def batch(id_):
    choice = {"index": 0, "message": {"role": "assistant", "content": f"The text of {id_}."}, "finish_reason": "stop"}
    return {"id": f"batch_{id_}", "custom_id": id_, "response": {"status_code": 200, "body": {"choices": [choice]}}}


@pytest.mark.parametrize("name", ["t.jsonl", "t.txt"])
@pytest.mark.parametrize("column", [None, "response.body.choices.0.message.content"])
def test_a_batch_is_matched_by_id_and_a_missing_id_is_a_missing_text(name, column):
    content = lines(batch("c"), {"custom_id": "b", "response": None}, batch("z"), batch("a"))
    assert matched(content, name, column=column) == ["The text of a.", "", "The text of c."]


@given(st.permutations(range(8)), st.integers(1, 8))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_any_order_and_any_gaps(order, count):
    content = "id,prompt,output\n" + "".join(
        f"{n},Say this one again please.,This is text {n}.\n" for n in order[:count]
    )
    assert matched(content, "t.csv", range(8)) == [f"This is text {n}." * (n in order[:count]) for n in range(8)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,One.\n1,Other.\n2,Two.\n", 'two texts for the id "1", in rows 2 and 3'),
        ("id,text\nx,One.\ny,Two.\nz,Three.\n", "none of the sources' ids"),
        ("index,text\n0,One.\n1,Two.\n2,Three.\n", "not clear which ids"),
        ("id,text\n0,One.\n1,Two.\n2,Three.\n", "not clear which ids"),
        ("id,text\n1,One.\n,Two.\n3,Three.\n", "row 3 has a text but no id"),
    ],
)
def test_doubtful_ids_are_refused_unless_rows_go_by_their_order(content, message):
    with pytest.raises(UserError, match=message):
        matched(content, "t.csv", (1, 2, 3))
    assert matched(content, "t.csv", (1, 2, 3), id="none")[0] == "One."


@pytest.mark.parametrize(
    "cell", ['"[""It is one text."", ""It is the other.""]"', "\"['It is one text.', 'It is the other.']\""]
)
def test_a_list_is_never_a_text(cell):
    with pytest.raises(UserError, match=r"turns\.0, turns\.1"):
        system(f"n,turns\n1,{cell}\n", 1, "t.csv", column="turns")
    assert system(f"n,turns\n1,{cell}\n", 1, "t.csv", column="turns.1")[0] == ["It is the other."]


def test_a_nested_text_of_one_word_and_ids_as_pandas_writes_them():
    content = lines({"id": "2.0", "turns": ["Yes."]}, {"id": "１", "turns": ["It is the first text."]})
    assert matched(content, ids=(1, 2)) == ["It is the first text.", "Yes."]


def test_ids_that_repeat_must_agree_in_their_order():
    theirs = sources("doc_id,text\n7,The first source.\n7,The second source.\n8,The third source.\n", "s.csv")

    def read(content):
        return read_system_texts(InputFile("t.csv", content.encode()), theirs, TextColumn())[0]

    assert read("doc_id,text\n7,One.\n7,Two.\n8,Three.\n") == ["One.", "Two.", "Three."]
    with pytest.raises(UserError, match="ids in another order"):
        read("doc_id,text\n8,Three.\n7,One.\n7,Two.\n")


def test_a_column_that_repeats_the_sources_is_not_taken_for_the_texts():
    with pytest.raises(UserError, match="repeats the sources"):
        matched("id,text,simplified\na,Source a.,Simple a.\nb,Source b.,Simple b.\n", "t.csv", "ab")


@pytest.mark.parametrize(
    "content",
    [
        lines([{"generated_text": "It is the first text."}], [{"generated_text": "It is the second text."}]),
        json.dumps({"n": {"0": 1, "2": 3}, "text": {"0": "It is the first text.", "2": "It is the second text."}}),
    ],
)
def test_json_as_a_pipeline_and_pandas_write_it(content):
    assert system(content, 2, "t.json")[0] == ["It is the first text.", "It is the second text."]
