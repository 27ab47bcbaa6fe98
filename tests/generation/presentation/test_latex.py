import random
import re

from generation.presentation.latex_tables import to_latex
from generation.presentation.tables import Cell, Table
from tests.support import typeset

HOSTILE = [
    *("W" * 200, "m" * 90, "中文" * 40, "«Perché» „ą” þ 😀 ệ", r"\input{x} $a_1^2$ & 100% #1 ~ [x] *y <b> | `q'"),
    *("[2em]", "a\n\nb\x00\x1b", "word " * 3000, "Qwen 3", "", "—…" * 20, "ÆØÅ ßŁœ €°" * 9),
]


def random_table(rng):
    labels, figures, wild = rng.randint(1, 3), rng.randint(1, 4), rng.random() < 0.7

    def word():
        return rng.choice(HOSTILE) if wild and rng.random() < 0.3 else rng.choice(["soft", "Strong UGLD", "baseline"])

    header = [word()[:40] for _ in range(labels + figures)]
    table = Table(word()[:200], header, notes=[word(), word()], labels=labels, prose=rng.choice([None, labels - 1]))
    models, tasks = [word()[:80] for _ in range(3)], [word()[:80] for _ in range(2)]
    for _ in range(rng.choice([1, 4, 40])):
        groups = ("Model", rng.choice(models)), ("Task", rng.choice(tasks))
        spans = tuple((word()[:300], rng.random() < 0.5) for _ in range(3))
        cells = [Cell(word()[:80], groups=groups), Cell(word()[:80]), Cell("", spans=spans)][:labels]
        numbers = ("−10.0 [−28.1, +9.0]", "<0.001", "50", "inconclusive")
        table.add(*cells, *(Cell(rng.choice(numbers), strong=rng.random() < 0.2) for _ in range(figures)))
    return table


def test_any_table_fits_its_page(tmp_path):
    (tmp_path / "tables").mkdir()
    rng = random.Random(0)
    for number in range(8):
        (tmp_path / f"tables/{number}.tex").write_text(to_latex(random_table(rng), f"t_{number}"), encoding="utf-8")
    assert re.findall(r"Overfull.*|Float too large.*|.*multiply defined", typeset(tmp_path)) == []


def test_rows_are_gathered_under_their_groups_and_a_shared_group_goes_to_the_caption():
    table = Table("Rates", ["Comparison", "Yes"])
    for model, strength, rate in (("A", "soft", "1"), ("B", "soft", "2"), ("A", "strong", "3")):
        table.add(Cell(f"{model}-{strength}", groups=(("Model", model), ("Task", "t")), short=strength), rate)
    latex = to_latex(table, "rates")
    assert re.findall(r"itshape (\w)|(soft|strong) & (\d)", latex) == [
        *(("A", "", ""), ("", "soft", "1"), ("", "strong", "3"), ("B", "", ""), ("", "soft", "2"))
    ]
    assert r"\caption{Rates. Task: t.}\label{tab:rates}" in latex


def test_a_table_taller_than_a_page_goes_on_and_loses_no_figure():
    table = Table("Many", ["Row", *(f"Column {i}" for i in range(5))])
    for row in range(100):
        table.add(f"row {row}", *(f"{row}.{column:02}00" for column in range(5)))
    latex = to_latex(table, "many")
    assert sorted(re.findall(r"\d+\.\d{4}", latex)) == sorted(cell.text for row in table.rows for cell in row[1:])
    assert len(set(re.findall(r"\\label\{.*\}", latex))) == latex.count(r"\toprule") > 2


def test_no_name_is_cut_no_column_is_split_off_and_greek_is_set(tmp_path):
    names = ["Llama-3.1-8B-Instruct", "Llama-3.1-8B-Simplified"]
    table = Table("Verdicts at λ ≤ 6", ["Comparison", "Pairs", *names, "Difference", "Verdict"])
    table.add(" vs ".join(names), "50", "82%", "81%", "−10.0 [−28.1, +9.0]", "inconclusive")
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/t.tex").write_text(latex := to_latex(table, "t"), encoding="utf-8")
    assert ([latex.count(name) for name in names], latex.count(r"\toprule")) == ([2, 2], 1)
    assert r"$\lambda$ $\leq$ 6" in latex
    assert "Overfull" not in typeset(tmp_path)
