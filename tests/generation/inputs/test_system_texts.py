from dataclasses import astuple

import pytest

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.inputs.sources import read_sources, read_system_texts
from generation.spec import SourcesSpec

TEXTS = ["# A heading", "", 'He said "no", twice.', "It ended.", ""]


def sources(content, name="s.txt", **options):
    file = InputFile(name, content.encode())
    return read_sources(SourcesSpec(file=name, **options), "en", 0, lambda _: iter([file]))


def system(content, count, name="t.txt", **options):
    return read_system_texts(InputFile(name, content.encode()), count, **options)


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
