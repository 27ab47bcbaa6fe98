"""Ratings files in the shapes that people have. Every name and answer here is invented."""

import csv
import io
import shlex
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.ratings_files import follow_recipe
from annotation.ratings_files.answers import lying_apart
from annotation.ratings_files.in_the_form import in_the_form
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from tests.annotation.reading import ratings_in
from tests.generation.inputs.saving import saved, workbook
from ugldstudy.management.commands import analyze

LONG = "pair,annotator,system,answer\n"
# Two pairs, two raters and two systems, with an answer of its own in each place.
SCORES = {
    ("p1", "r1", "baseline"): "1",
    ("p1", "r1", "new"): "2",
    ("p1", "r2", "baseline"): "3",
    ("p1", "r2", "new"): "4",
    ("p2", "r1", "baseline"): "5",
    ("p2", "r1", "new"): "6",
    ("p2", "r2", "baseline"): "7",
    ("p2", "r2", "new"): "3.5",
}
KEY = "column,pair,system\nQ1,p1,baseline\nQ2,p1,new\nQ3,p2,baseline\nQ4,p2,new\n"
QUALTRICS = (
    "StartDate,Status,Finished,ResponseId,DistributionChannel,Q1,Q2,Q3,Q4,Q5\n"
    "Start Date,Response Type,Finished,Response ID,Distribution Channel,One?,Two?,Three?,Four?,Your age?\n"
    '"{""ImportId"":""startDate""}",' + ",".join(['"{""ImportId"":""x""}"'] * 9) + "\n"
    "2024-01-01,Survey Preview,True,r0,preview,1,1,1,1,30\n"
    "2024-01-02,IP Address,True,r1,anonymous,1 - Bad,2,5,6,31\n"
    "2024-01-03,0,1,r2,anonymous,3,4,Good (7),3.5,32\n"
    "2024-01-04,0,0,r3,anonymous,2,2,,,\n"
    "2024-01-05,8,1,r4,anonymous,2,2,2,2,33\n"
)


def read(content, flags="", name="r.csv", key=None):
    """As the command reads it."""
    options = vars(analyze.Command().create_parser("", "analyze").parse_args([name, *shlex.split(flags)]))
    recipe = replace(analyze._recipe(options), key=key and InputFile("key.csv", key.encode()))
    return follow_recipe([InputFile(name, content.encode() if isinstance(content, str) else content)], recipe, [name])


def scores(file):
    return {(rating.pair, rating.annotator, rating.system): rating.answer for rating in file.ratings}


def long(answers):
    return LONG + "".join(f"p{n},r,baseline,{answer}\np{n},r,new,4\n" for n, answer in enumerate(answers))


LAYOUTS = {
    "a column for each system": (
        'item,rater,baseline,new\np1,r1,1,2\np1,r2,3,4\np2,r1,5,6\np2,r2,7,"3,50"\n',
        "--column pair=item --column annotator=rater --column answer=baseline --column answer=new --across system",
    ),
    "a column for each rater": (
        "pair,system,r1,r2\np1,baseline,1,3\np1,new,2,4\np2,baseline,5,7\np2,new,6,3.5\n",
        "--column answer=r1 --column answer=r2 --across annotator",
    ),
    "numbered texts on a page": (
        "pair,worker_id,model1,model2,ease1,ease2\n"
        "p1,r1,baseline,new,1,2\np1,r2,new,baseline,4,3\np2,r1,new,baseline,6,5\np2,r2,baseline,new,7,3.5\n",
        "--column annotator=worker_id --column system=model{n} --column answer=ease{n}",
    ),
    "a batch of Mechanical Turk": (
        "HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.id,Input.system,Answer.ease\n"
        + "".join(f"h,{r},Approved,9,{p},{s},{a}\n" for (p, r, s), a in SCORES.items())
        + "h,r3,Rejected,1,p1,new,1\nh,r4,Submitted,5,p1,new,{}\n",
        "--column pair=Input.id --column system=Input.system --column answer=Answer.ease",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_ratings_and_its_command_is_proposed(layout):
    content, flags = LAYOUTS[layout]
    assert scores(read(content, flags)) == SCORES
    with pytest.raises(UserError, match="Its columns are:") as refusal:
        read(content)
    proposed = str(refusal.value).splitlines()[-1].removeprefix("  ugldstudy analyze r.csv")
    assert scores(read(content, proposed)) == SCORES


def test_a_pattern_takes_labels_from_the_names_and_says_what_it_left_out():
    content = "pair,r1_baseline,r1_new,r2_baseline,r2_new,r1_new_z\np1,1,2,3,4,0.3\np2,5,6,7,3.5,0.1\n"
    file = read(content, "--column answer=r{annotator}_{system}")
    assert scores(file) == {(p, r[1:], s): answer for (p, r, s), answer in SCORES.items()}
    assert "leaves out r1_new_z" in file.summary


def test_a_column_for_each_option():
    content = "pair,annotator,system,ok.yes,ok.no\np,r,baseline,true,false\np,r,new,false,true\n"
    assert list(scores(read(content, "--column answer={question}.{answer}")).values()) == ["yes", "no"]


def test_each_answer_column_is_a_question():
    content = "pair,annotator,system,ease,true\np1,r1,baseline,3,yes\np1,r1,new,4,no\n"
    assert read(content, "--column answer=ease --column answer=true").kinds == {"ease": "scale", "true": "yes_no"}


def test_a_qualtrics_export_with_its_key():
    file = read(QUALTRICS, key=KEY + "Q5,,\n")
    assert scores(file) == SCORES
    assert "skipped 2 previews, tests and spam (rows 4, 8); skipped 1 unfinished (row 7)" in file.summary
    assert ("p1", "r3", "new") in scores(read(QUALTRICS, "--keep Finished=0,1,true", key=KEY))
    names, labels, _, *rows = csv.reader(io.StringIO(QUALTRICS))
    assert scores(read(workbook(Sheet0=[names, labels, *rows]), name="r.xlsx", key=KEY)) == SCORES


def test_a_survey_without_a_key_gets_a_draft():
    with pytest.raises(UserError, match=r"(?s)needs a key.*Q1,,,,,,One\?.*r.csv --draft-key > key.csv"):
        read(QUALTRICS)


def test_a_zipped_google_form_whose_questions_share_their_text():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("Form.csv", "Timestamp,Fluent?,Fluent?,Which?\n1/1/24,Yes,No,Text 2\n1/1/24,Yes,,Text 1\n")
    key = "column,pair,system,question,first,second\n2,p,baseline,ok\n3,p,new,ok\nWhich?,p,,best,baseline,new\n"
    found = {
        (r.annotator, r.question, r.system): r.answer for r in read(buffer.getvalue(), name="f.zip", key=key).ratings
    }
    assert found == {
        ("#1", "ok", "baseline"): "yes",
        ("#1", "ok", "new"): "no",
        ("#2", "ok", "baseline"): "yes",
        ("#1", "best", "baseline"): "worse",
        ("#1", "best", "new"): "better",
        ("#2", "best", "baseline"): "better",
        ("#2", "best", "new"): "worse",
    }


@pytest.mark.parametrize(
    ("winners", "flags"),
    [
        ("new same old", ""),
        ("model_b tie right", ""),
        ("B Equal b", ""),
        ("1 c 1", "--value 0=first --value 1=second --value c=tie"),
    ],
)
def test_a_winner_by_name_side_or_code(winners, flags):
    content = "pair,annotator,left,right,winner\np1,r1,old,new,{}\np1,r2,new,old,{}\np2,r1,new,old,{}\n"
    file = read(content.format(*winners.split()), f"--baseline old {flags}")
    new = [(rating.answer, rating.position) for rating in file.ratings if rating.system == "new"]
    assert new == [("better", 2), ("tie", 1), ("worse", 1)]


def test_a_number_among_letters_is_no_side():
    content = "pair,annotator,left,right,winner\n" + "".join(
        f"p{n},r,baseline,new,{w}\n" for n, w in enumerate("ABA25")
    )
    with pytest.raises(UserError, match=r'row 5: the winner "2" .* nor is "5"'):
        read(content)


def test_systems_that_are_named_like_sides():
    file = read("pair,annotator,left,right,winner\np1,r,B,A,A\np2,r,A,B,A\n", "--baseline A")
    assert {rating.answer for rating in file.ratings if rating.system == "A"} == {"better"}


def test_sheets_are_named_or_joined_and_rows_are_chosen():
    sheets = {
        rater: [["pair", "system", "answer", "wave"], ["p1", "new", 1, "pilot"]]
        + [[p, s, a, "main"] for (p, r, s), a in SCORES.items() if r == rater]
        for rater in ("r1", "r2")
    }
    flags = "--keep wave=main --column annotator="
    assert scores(read(workbook(**sheets), f"{flags}sheet --sheet all", "r.xlsx")) == SCORES
    assert set(scores(read(workbook(**sheets), f"{flags} --sheet r2", "r.xlsx")).values()) == {"3", "4", "7", "3.5"}


def test_a_file_without_a_header():
    content = "".join(f"{p},{r},{s},{answer}\n" for (p, r, s), answer in SCORES.items())
    assert scores(read(content, "--column pair=1 --column annotator=2 --column system=3 --column answer=4")) == SCORES


@pytest.mark.parametrize("code", ["-1", "-99", "9", "99", "999"])
def test_a_code_for_no_answer_is_never_averaged_unasked(code):
    content = long(["3", code, "5"])
    with pytest.raises(UserError, match=f"row 4: {code} lies apart .* from 3 to 5.*--missing {code}.*--real {code}"):
        read(content)
    declared = read(content, f"--missing {code}.0")
    assert (declared.ratings, declared.missing) == (read(long(["3", "", "5"])).ratings, 1)
    assert code in scores(read(content, f"--real {code}")).values()


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (range(-2, 3), [-99, 99]),
        ([-2, -1, 1, 2], [-9]),
        ([-1, 0, 1], [999]),
        (range(1, 8), [-8, -9, 97, 98]),
        (range(1, 10), [-1]),
        (range(11), [-9, 99]),
        (range(101), [-1, 999]),
        ([50, 100, 110, 120, 150, 200, 400], [100100]),
        ([0, 5, 10, 45, 70, 99, 100], [-99]),
        ([-1.3, -1, 0.2, 0.9, 2.8], [-999]),
    ],
)
def test_codes_lie_apart_and_a_scale_does_not(scale, codes):
    counts = {float(value): 5 for value in scale}
    assert lying_apart(counts) == set()
    assert lying_apart(counts | {float(code): 1 for code in codes}) == set(codes)


def test_names_as_they_are_typed_and_a_row_of_means():
    content = "pair,annotator,system,answer\n1,r,baseline,3\n1,r,new,4\n２,r,Baseline.,5e0\n2,r,ｎｅｗ,4\nMean,-,-,4\n"
    assert scores(read(content)) == {
        (p, "r", s): a
        for p, s, a in [("1", "baseline", "3"), ("2", "baseline", "5"), ("1", "new", "4"), ("2", "new", "4")]
    }


def test_ids_are_text():
    content = LONG + "".join(f'"{p}",r,baseline,yes\n"{p}",r,new,no\n' for p in ("1", "1,000", "1.0", "01"))
    assert len({rating.pair for rating in read(content).ratings}) == 4


def test_raters_who_differ_only_in_case():
    content = LONG + "p1,Anna,baseline,yes\np1,Anna,new,no\np2,anna,baseline,yes\np2,anna,new,no\n"
    with pytest.raises(UserError, match='row 4: "Anna" and "anna" may be one person'):
        read(content)
    for choice, raters in (("merge", {"Anna"}), ("keep", {"Anna", "anna"})):
        assert {rating.annotator for rating in read(content, f"--rater-case {choice}").ratings} == raters


@pytest.mark.parametrize(("which", "answer"), [("first", "3"), ("last", "5")])
def test_one_of_two_ratings_by_one_person_may_be_chosen(which, answer):
    assert scores(read(long(["3"]) + "p0,r,baseline,5\n", f"--repeats {which}"))["p0", "r", "baseline"] == answer


@pytest.mark.parametrize(("column", "positions"), [("1234", {None}), ("1122", {None}), ("1221", {1, 2})])
def test_a_position_that_is_no_place_on_a_page_is_not_used(column, positions):
    lines = [f"{line},{position}" for line, position in zip(long("35").splitlines()[1:], column, strict=True)]
    file = read("\n".join(["pair,annotator,system,answer,position", *lines]))
    assert {rating.position for rating in file.ratings} == positions


def test_scores_from_0_to_100_need_no_flag():
    assert read(long(["0", "35", "100", "62", "80"])).kinds == {"answer": "slider"}


@pytest.mark.parametrize(
    ("content", "flags", "key", "message"),
    [
        (
            long(["3", "good", "poor", "5"]),
            "",
            None,
            'row 4: the answer "good" is not a number, nor is "poor".*--value',
        ),
        (long(["3", '"1,250"']), "", None, 'the answer "1,250" is not a number'),
        (long("35"), "--keep system=nwe", None, 'Did you mean "new"'),
        (long("35"), "--column answer=x{sytem}", None, 'Did you mean "system"'),
        ("pair,annotator,left,right,winner\np,r,baseline,new,0\n", "", None, 'the winner "0".*--value 0=first'),
        (
            LONG + "p,r,baseline,worse\np,r,a,better\np,r,baseline,better\np,r,b,worse\n",
            "--repeats last",
            None,
            "match-ups",
        ),
        (QUALTRICS, "", KEY + "Q5,p3,\n", "key.csv, row 6: system is empty"),
        (QUALTRICS, "", KEY + "Q9,p3,new\n", "key.csv, row 6: r.csv has no column named Q9"),
        (QUALTRICS, "", "column,pair\nQ1,\n", "not filled in"),
    ],
    ids=range(9),
)
def test_what_is_doubtful_gets_a_message(content, flags, key, message):
    with pytest.raises(UserError, match=message) as refusal:
        read(content, flags, key=key)
    assert "--" not in in_the_form(str(refusal.value))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["3", "4", "4.5", "5"]), min_size=8, max_size=8), st.booleans(), st.data())
def test_ratings_come_back_however_they_were_saved(answers, is_wide, data):
    expected = dict(zip(SCORES, answers, strict=True))
    if is_wide:
        rows = [[p, r, answer, expected[p, r, "new"]] for (p, r, s), answer in expected.items() if s == "baseline"]
        header, options = ["baseline", "new"], {"columns": {"answer": ["baseline", "new"]}, "across": "system"}
    else:
        header, rows, options = ["system", "answer"], [[*key, answer] for key, answer in expected.items()], {}
    file = data.draw(saved([["pair", "annotator", *header], *data.draw(st.permutations(rows))]))
    assert scores(ratings_in(file, **options)) == expected
