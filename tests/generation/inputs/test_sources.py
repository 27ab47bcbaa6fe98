import csv
import io
import json

import pytest

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, files_beside
from generation.inputs.sources import read_sources, word_list_warning
from generation.spec import SourcesSpec
from tests.support import shared

SENTENCES = [
    '"Well, no," she said.',
    "In 1820, the bridge cost 1,000 lire; it fell.",
    "È già tardi, però.",
    "The text ends here.",
]


def read(content, name="s.txt", seed=0, **options):
    file = InputFile(name, content.encode() if isinstance(content, str) else content)
    sources = read_sources(SourcesSpec(file=name, **options), "en", seed, lambda _: iter([file]))
    return list(sources.texts.values()), sources.summary


def table(header, delimiter=",", before=()):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([*filter(None, [header]), *([*before, s] for s in SENTENCES)])
    return buffer.getvalue()


SAVED_AS = {
    "lines": ("s.txt", "\n\n".join(SENTENCES)),
    "title and comment": ("s.txt", "My sentences\n# from a book\n" + "\n".join(SENTENCES)),
    "windows": ("s.txt", "\r\n".join(SENTENCES).encode("cp1252")),
    "typed csv": ("s.csv", "\n".join(SENTENCES)),
    "typed csv with a header": ("s.csv", "Sentence\n" + "\n".join(SENTENCES)),
    "saved csv": ("s.csv", table(["text"])),
    "ids": ("s.csv", table(["id", "frase"], ";", ["7"])),
    "a title that is a header's name": ("s.csv", "Frasi\n\n" + table(["id", "frase"], ";", ["7"])),
    "ids without a header": ("s.csv", table(None, ",", ["7"])),
    "origin named source": ("s.csv", table(["source", "sentence"], ",", ["wiki"])),
    "typed tabs": ("s.tsv", "".join(f"a{i}\t{s}\n" for i, s in enumerate(SENTENCES))),
    "json lines": ("s.jsonl", "\n".join(json.dumps({"id": "x", "text": s}) for s in SENTENCES)),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_sentences_read_the_same_however_they_were_saved(way):
    name, content = SAVED_AS[way]
    assert read(content, name)[0] == SENTENCES


def test_a_comma_in_every_sentence_is_still_no_separator():
    sentences = ["Yes, it rained.", "No, it did not.", "Well, it might."]
    assert read("\n".join(sentences), "s.csv")[0] == sentences


@pytest.mark.parametrize("name", ["wiki_en.txt", "wiki_it.txt"])
@pytest.mark.parametrize("saved_as", ["s.txt", "s.csv"])
def test_real_sentences_come_back_whole(name, saved_as):
    content = shared(f"data/sentences/{name}").read_text(encoding="utf-8")
    assert read(content, saved_as)[0] == [" ".join(line.split()) for line in content.splitlines()]


def test_documents_are_split_and_wrapped_lines_joined():
    document = (
        "History\n"
        "Dr. Rossi treated 2.5 times as many patients (RR 0.73, 95% CI 0.65 to\n"
        "0.81) in that year. Most recovered.\n\n== Notes ==\n\nNobody knows why."
    )
    assert read(document, split="sentences")[0] == [
        "Dr. Rossi treated 2.5 times as many patients (RR 0.73, 95% CI 0.65 to 0.81) in that year.",
        "Most recovered.",
        "Nobody knows why.",
    ]


def test_duplicates_and_lengths_are_removed_and_counted():
    sources, summary = read("A b c.\na  B c.\nOne.\nA b c d e f.\nX y z.\n", min_words=2, max_words=5)
    assert sources == ["A b c.", "X y z."]
    assert "1 repeated (row 2)" in summary
    assert "1 too short (row 3)" in summary
    assert "1 too long (row 4)" in summary


def test_the_sample_follows_the_seed():
    content = "\n".join(f"Sentence {i}." for i in range(100))
    first, again, other = (read(content, seed=seed, sample=10)[0] for seed in (1, 1, 2))
    assert len(set(first)) == 10
    assert first == again != other


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("s.csv", "before,after\nOne two three four.,Five six seven eight.\n", {}, "Set column"),
        ("s.csv", "id,text\n1,Well, it rained.\n", {}, "row 2: 3 cells"),
        ("s.txt", "One.\nTwo.\n", {"sample": 3}, "fewer than sample = 3"),
        ("s.csv", "count\n1\n2\n", {"header": True}, "0 sources.*without words"),
        ("s.txt", "word " * 4001, {}, 'split = "sentences"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_gets_a_message(name, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, name, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"nowhere\.txt cannot be read: No such file"):
        read_sources(SourcesSpec(file="nowhere.txt"), "en", 0, files_beside(tmp_path))


def test_the_named_column_wins_over_a_wordier_one():
    assert read("sentence,notes\nDogs bark.,checked by the first author\n", "s.csv")[0] == ["Dogs bark."]


def test_one_column_with_commas_or_line_breaks():
    assert read("text\nYes, it is.\nNo, it is not.\n", column="text")[0] == ["Yes, it is.", "No, it is not."]
    assert read('text\n"One,\ntwo."\nThree.\n', "s.csv")[0] == ["One, two.", "Three."]


def test_a_long_heading_is_not_joined_to_its_paragraph():
    document = (
        "History and early domestication of the cat in the Near East\nCats were tamed. " + "It took very long. " * 9
    )
    assert read(document, split="sentences")[0][0] == "Cats were tamed."


def test_stray_quotes_in_a_typed_tab_separated_file_merge_no_rows():
    content = 'text\tid\n"It opens here.\t1\nIt closes here."\t2\n'
    assert read(content, "s.tsv")[0] == ['"It opens here.', 'It closes here."']


def test_a_word_list_given_as_the_sentences_is_read_with_a_warning():
    words = read("cat\ndog\nperché\n")[0]
    assert words == ["cat", "dog", "perché"]
    assert "seems to be a word list" in word_list_warning(SourcesSpec(file="s.txt"), words)
    assert not word_list_warning(SourcesSpec(file="s.txt", min_words=1), words)
