import io
import json
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.errors import UserError
from generation.inputs.files.inputs import MAX_FILE_BYTES, InputFile, Reading, open_file
from generation.inputs.files.wordlists import read_forms, read_words
from generation.inputs.lexicons import build_lexicon
from generation.spec import LexiconSpec
from tests.generation.inputs.saving import workbook
from tests.support import shared

WORDS = ["perché", "null", "nan", "TRUE", "NA", "ice cream", "l'altro", "word", "più"]


def read(content, name="words.txt", **options):
    return read_words(InputFile(name, content.encode() if isinstance(content, str) else content), Reading(), **options)


def lines(template, words=WORDS):
    return "".join(template.format(word=word, n=n) + "\n" for n, word in enumerate(words, 1))


SAVED_AS = {
    "plain": ("w.txt", lines("{word}")),
    "windows": ("w.txt", lines("{word}").replace("\n", "\r\n").encode("cp1252")),
    "bom": ("w.txt", lines("{word}").encode("utf-8-sig")),
    "utf-16": ("w.txt", lines("{word}").encode("utf-16")),
    "decomposed": ("w.txt", unicodedata.normalize("NFD", lines("{word}"))),
    "curly": ("w.txt", lines("{word}").replace("'", "’")),
    "stray spaces": ("w.txt", lines(" {word}\xa0\n").replace("ice cream", "ice\xa0 cream")),
    "comments": ("w.txt", "# my list, of words\n" + lines("{word}  | a note, with a comma")),
    "title": ("w.txt", "Easy words\n\n" + lines("{word}")),
    "long title": ("w.txt", "The list of easy words\n" + lines("{word}")),
    "counts": ("w.txt", lines("{word} {n}00")),
    "numbered": ("w.txt", lines("{n}. {word}")),
    "one column": ("w.csv", "Word\n" + lines("{word}")),
    "semicolons": ("w.csv", "Rank;Lemma;Share\n" + lines("{n};{word};0,{n}")),
    "unknown header": ("w.csv", "voce,frequenza\n" + lines("{word},{n}")),
    "no header": ("w.tsv", lines("{n}\t{word}\tnoun")),
    "title rows": ("w.csv", "Easy words,,\n,,\nlemma,pos,count\n" + lines('"{word}",noun,{n}\n,,')),
    "json lines": ("w.jsonl", "".join(json.dumps({"n": 1, "Word": word}) + "\n" for word in WORDS)),
    "fenced": ("w.txt", "```csv\nword,n\n" + lines("{word},{n}") + "```"),
    "total row": ("w.csv", "word,n\n" + lines("{word},{n}") + "Total,45\n"),
    "json strings": ("w.jsonl", "".join(json.dumps(word) + "\n" for word in WORDS)),
    "workbook": (
        "W.XLSX",
        workbook(First=[["Notes"]], Second=[["My list"], [], ["word", "n"], *([w == "TRUE" or w, 1] for w in WORDS)]),
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_list_reads_the_same_however_it_was_saved(way):
    name, content = SAVED_AS[way]
    assert read(content, name) == WORDS


@given(
    st.lists(st.text("abcdeèùñ", min_size=2, max_size=8), min_size=2, max_size=30, unique=True),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_with_a_header_gives_back_its_words(words, separator, encoding):
    table = f"count{separator}word\n" + lines("{n}" + separator + "{word}", words)
    assert read(table.encode(encoding), "w.csv") == words


@pytest.mark.parametrize(
    ("name", "count", "members"),
    [
        ("wild/snowball_italian_stop_latin1.txt", 279, {"perché", "più"}),
        ("wild/stop-words-italian.txt", 133, {"a"}),
        ("wild/TSL_1.1_stats.csv", 1259, {"ice cream", "résumé"}),
        ("wild/NDL_1.0_lemmatized_for_research.csv", 875, {"a", "able"}),
        ("lexicons/NGSL_1.2_stats.csv", 2809, {"TRUE", "FALSE"}),
    ],
)
def test_public_lists_give_their_stated_counts(name, count, members):
    words = read_words(open_file(shared(f"data/{name}")), Reading())
    assert len(words) == count
    assert members <= set(words)


@pytest.mark.parametrize("separator", ["\t", ": :"])
@pytest.mark.parametrize("column", ["2", "pos"])
def test_the_italian_lists_content_words_are_kept_in_both_layouts(separator, column):
    rows = [
        ("andare", "v.intr."),
        ("bambino\xa0", "s.m.,agg."),
        ("con", "prep."),
        ("bene", "avv."),
        ("dopo", "avv., prep., cong."),
        ("amante", "p.pres., s.m. e f."),
        ("città", "s.f.inv."),
    ]
    content = "\n".join(separator.join(row) for row in rows)
    keep = {column: ["agg.", "s.m.", "s.f.", "v.", "p.pres.", "p.pass."]}
    assert read(content, keep=keep) == ["andare", "bambino", "amante", "città"]
    assert read(content, keep={column: ["v"]}) == read(content, keep={column: ["v."]})


def test_it_says_what_it_read_and_skipped():
    reading = Reading()
    content = b"My list\nword,pos\ncat,noun\ncat,noun\nand,conj\n\ndog,noun\n"
    read_words(InputFile("w.csv", content), reading, keep={"POS": ["Noun", "vreb"]})
    for fact in (
        'column "word"',
        "1 above the header (row 1)",
        "1 repeated (row 4)",
        "1 by keep.POS (row 5)",
        "1 empty (row 6)",
        "no row has POS = vreb",
    ):
        assert fact in str(reading)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("w.csv", "cat,gatto\ndog,cane\nsun,luna\n", {}, "Set column"),
        ("w.csv", "Voce\n" + lines("{word}{n}", ["ab"] * 12), {}, "Set header"),
        ("w.csv", "word,pos\ncat,noun\n", {"column": "wrod"}, 'Did you mean "word"'),
        ("w.csv", "word,pos\ncat,noun\n", {"keep": {"pos": ["verb"]}}, "that column holds: noun"),
        ("w.csv", 'word,pos\n"cat,noun\ndog,noun\n', {}, "row 2: a cell opens with a double quote"),
        ("w.txt", "cat, word, dog", {}, "set header = false"),
        ("w.txt", "\n \n", {}, "is empty"),
        ("w.txt", "cat\n" + "word " * 40, {}, "longer than 100"),
        ("w.txt", bytes(range(256)), {}, "not a text file"),
        ("w.xlsx", b"not a zip", {}, "not a workbook"),
        ("w.xlsx", workbook(A=[["cat"], ["dog"]], B=[["sun"], ["moon"]]), {}, "several sheets"),
        ("w.jsonl", '{"word": "cat"}\n{"word": ', {}, "row 2 is not valid JSON"),
        ("w.jsonl", "[" * 100_000, {}, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_or_broken_gets_a_message(name, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, name, **options)


def test_the_named_settings_resolve_what_is_unclear():
    assert read("cat,gatto\ndog,cane\n", "w.csv", column=2) == ["gatto", "cane"]
    assert read("cat,sun\ndog,moon\n", "w.csv", column="all") == ["cat", "sun", "dog", "moon"]
    assert read("cat, sun, dog") == ["cat", "sun", "dog"]
    assert read("Voce\ncasa\n", "w.csv", header=True) == ["casa"]
    assert read("word\ncasa\n", header=False) == ["word", "casa"]


def test_oversized_files_are_refused_before_they_are_read(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="more than 100 MB"):
        open_file(tmp_path / "big.txt")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_FILE_BYTES + 1))
    with pytest.raises(UserError, match="unpacked, holds more than 100 MB"):
        read(buffer.getvalue(), "w.xlsx")


@pytest.mark.parametrize("content", ["go,went,gone\n", "go\twent\ngo\tgone\n", "form,lemma\nwent,go\ngone,go\n"])
def test_tables_of_forms(content):
    assert set(read_forms(InputFile("f.csv", content.encode()), Reading())["go"]) - {"go"} == {"went", "gone"}


@pytest.mark.parametrize(
    "words",
    [["covid 19", "type 2", "insulin", "dose"], ["cat", "dog", "", "word", "sun"], ["ice cream", "word", "cat"]],
)
def test_entries_that_look_like_counts_or_headers_are_kept(words):
    assert read("\n".join(words)) == list(filter(None, words))


def test_a_line_of_words_and_a_header_that_begins_like_a_comment():
    assert read("cat dog house tree") == ["cat", "dog", "house", "tree"]
    assert read("#;word;pos\n1;cat;noun\n2;and;conj\n", "w.csv", keep={"pos": ["noun"]}) == ["cat"]


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        (
            "w.tsv",
            "der Löffel, -\tEr liegt dort.\ndie Gabel, -n\tSie ist neu.\nkochen(1)\t\nkochen(2)\t\n",
            {"column": 1},
            "Löffel Gabel kochen",
        ),
        ("w.txt", "der Löffel, -\ndie Gabel, -n\ndas Haus, ¨-er\nkochen\n", {}, "Löffel Gabel Haus kochen"),
        (
            "w.txt",
            "bank¹\nlight (n.)\n(sich) freuen\namico/a\nand/or\nCO2\nm²\n",
            {},
            "bank light freuen amico and/or CO2 m²",
        ),
        ("w.dic", "3\nkettle/SM\nladle/Dx po:noun\nsieve\n", {}, "kettle ladle sieve"),
        ("w.txt", "kettle/SM\nladle/DSMG\nsieve\n", {}, "kettle ladle sieve"),
        ("w.csv", "edition: 2,made: spring,level: 1\n\nWord,Topic,Level\npan,home,1\npot,home,1\n", {}, "pan pot"),
        ("w.csv", "Author,Somebody\nYear,2020\n\nword,topic,level\npan,home,1\npot,home,1\n", {}, "pan pot"),
        ("w.csv", "word,note,pos\npan,see # 4,noun\nstir,,verb\n", {"keep": {"pos": ["noun"]}}, "pan"),
        ("w.csv", 'word,meaning\nladle,"a spoon | a dipper"\npan,"a pot"\n', {}, "ladle pan"),
        ("w.csv", "ITALIANO;DIALETTO\ngatto;gatu\ncane;can\n", {"column": 1}, "gatto cane"),
        ("w.csv", "Haus;Casa\nHund;Cane\nMaus;Topo\n", {"column": 1}, "Haus Hund Maus"),
        ("w.tsv", "The pan is hot.\tpan\nThe pot is not.\tpot\n", {"column": 2}, "pan pot"),
    ],
    ids=range(12),
)
def test_what_stands_beside_the_words_is_no_entry(name, content, options, words):
    assert read(content, name, **options) == words.split()


def test_a_long_first_entry_is_never_dropped_unasked():
    assert read("as well as\ncat\ndog\nsun\n")[0] == "as well as"
    with pytest.raises(UserError, match='"New York City" in row 1 may be a header'):
        read("New York City\ncat\ndog\nsun\n")


def test_entries_that_no_text_could_hold_are_reported_and_many_are_refused():
    reading = Reading()
    assert read_words(InputFile("w.txt", b"cat\ndog\ncolo(u)r\nla plupart\n"), reading) == ["cat", "dog", "la plupart"]
    assert 'skipped 1 that no text could hold, such as "colo(u)r" (row 3)' in str(reading)
    with pytest.raises(UserError, match='3 of 4 entries could never occur in a text, such as "cat=gatto" in row 2'):
        read("sun\ncat=gatto\ndog=cane\npan=padella\n")


def test_a_line_of_a_word_and_its_forms():
    file = InputFile("w.txt", b"cook cooks cooked\nstir stirs\nhot\n")
    lexicon = build_lexicon(LexiconSpec(file="w.txt"), "en", lambda _: iter([file]))
    assert lexicon.forms == {"cook": ["cook", "cooked", "cooks"], "stir": ["stir", "stirs"], "hot": ["hot"]}


@pytest.mark.parametrize("name", ["w.txt", "w.csv", "w.xlsx"])
def test_sentences_given_as_the_word_list_are_named(name):
    sentences = ['"It is late," she said.', "The bridge fell, and so on.", "Nobody knows why."]
    with pytest.raises(UserError, match="seems to hold sentences"):
        read(workbook(Data=[[s] for s in sentences]) if name == "w.xlsx" else "\n".join(sentences), name)


@pytest.mark.parametrize(
    ("name", "content", "entries"),
    [
        ("w.csv", "Details,,Values\nword,pos,count\nkettle,noun,12\nboil,verb,9\n", ["kettle", "boil"]),
        ("w.csv", "Details,\nWort,Zahl\nkettle,12\nboil,9\n", ["kettle", "boil"]),
        ("w.csv", 'word,level\ncolour; color,1\n"grey, gray",2\npan,2\n', ["colour/color", "grey/gray", "pan"]),
        (
            "w.txt",
            "pan\ncolour; color\npot\ngrey, gray\nGabel, -n\ncup\nlid\n",
            ["pan", "colour/color", "pot", "grey/gray", "Gabel", "cup", "lid"],
        ),
        ("w.json", '{"about": "Nouns.", "words": ["pan", "pot", "lid"]}', ["pan", "pot", "lid"]),
    ],
)
def test_two_header_rows_alternatives_and_json_documents(name, content, entries):
    assert read_words(InputFile(name, content.encode()), Reading()) == entries
