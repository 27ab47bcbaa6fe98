import pytest

from annotation.design.pairs_file import read_pairs
from annotation.spec import PairsSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile

PAIRS = [("The cat sat down.", "It sat, at €5."), ("The dog ran off.", "It ran away fast.")]
ROWS = "".join(f"x{n}\t{old}\t{new}\n" for n, (old, new) in enumerate(PAIRS))
NUMBERS = {"baseline": "2", "treatment": 3}


def read(contents, **settings):
    pairs, summary = read_pairs(PairsSpec(**settings), lambda name: iter([InputFile(name, contents[name].encode())]))
    return [(pair.baseline, pair.treatment) for pair in pairs], summary


@pytest.mark.parametrize("header", ["", "id\tcomplex\tsimple\n"])
def test_columns_by_number_with_or_without_a_header(header):
    assert read({"p.tsv": header + ROWS}, file="p.tsv", columns=NUMBERS)[0] == PAIRS


def test_an_unusual_header_gets_a_question():
    contents = {"p.tsv": "n\tprima\tdopo\n" + ROWS}
    with pytest.raises(UserError, match="row 1 may be a header"):
        read(contents, file="p.tsv", columns=NUMBERS)
    assert read(contents, file="p.tsv", columns=NUMBERS, header=True)[0] == PAIRS


def test_two_files_are_matched_by_line():
    files = {"baseline": "old.txt", "treatment": "new.txt"}
    old, new = f"{PAIRS[0][0]}\nAlone.\n{PAIRS[1][0]}\n\n", f"{PAIRS[0][1]}\n\n{PAIRS[1][1]}"
    pairs, summary = read({"old.txt": old, "new.txt": new}, files=files)
    assert pairs == PAIRS
    assert "skipped 1 without both texts (row 2)" in summary
    with pytest.raises(UserError, match=r"old\.txt has 4 and new\.txt has 2"):
        read({"old.txt": old, "new.txt": new.replace("\n\n", "\n")}, files=files)


def test_repeated_pairs_are_named():
    pairs, summary = read({"p.tsv": "id\tbaseline\ttreatment\n" + ROWS * 3}, file="p.tsv")
    assert len(pairs) == 6
    assert '4 of 6 pairs repeat an earlier one ("It sat, at €5." 3 times' in summary
