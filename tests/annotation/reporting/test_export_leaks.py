"""An export names no folder of its author's, and one that is killed leaves no ratings behind."""

import hashlib
import json
import signal
import subprocess
import sys

import pytest
import tomli_w

from annotation.design.texts import all_texts
from generation.models import Score, Study
from generation.presentation.paths import without_folders
from tests.factories import SENTENCES, WORDS
from tests.support import ROOT, unpacked
from ugldstudy.studies.creation import load_study_file, prepare_study, store_study

KILLED = """
import os, signal, sys
from pathlib import Path
from generation.presentation.archive import save, with_manifest
from generation.presentation.formats import text_file

def files():
    yield text_file("ratings.csv", sys.argv[2] * 100_000)
    if sys.argv[2] == "killed":
        os.kill(os.getpid(), signal.SIGKILL)

save(with_manifest(files(), {"study": "s"}), Path(sys.argv[1]))
"""


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("/home/maria/My data/s.txt: 6 sources; UTF-8", "s.txt: 6 sources; UTF-8"),
        ("human, from ~maria/h.txt: 6 texts; column yes/no", "human, from h.txt: 6 texts; column yes/no"),
        ("Warning: ../../maria/texts/ seems", "Warning: texts/ seems"),
        (r"C:\Users\maria\s.txt: 6 sources", "s.txt: 6 sources"),
        (r"\\server\maria\s.txt", "s.txt"),
        ("Qwen/Qwen3-0.6B", "Qwen/Qwen3-0.6B"),
        ("data/s.txt: columns a / b", "data/s.txt: columns a / b"),
    ],
)
def test_a_path_is_cut_to_its_last_name(text, cut):
    assert without_folders(text) == cut


def test_no_file_of_an_export_names_a_folder(db, tmp_path, run, undrawn):
    home = tmp_path / "Maria Rossi"
    inputs = {"a/train.txt": SENTENCES, "b/train.txt": [text.upper() for text in SENTENCES], "words.txt": WORDS}
    for name in ("a", "b", "llama", "encoder"):
        (home / name).mkdir(parents=True)
    for name, lines in inputs.items():
        (home / name).write_text("\n".join(lines))
    data = {
        "name": "paths",
        "sources": {"file": str(home / "a/train.txt")},
        "systems": [{"name": "human", "file": str(home / "b/train.txt")}],
        "lexicon": {"file": str(home / "words.txt")},
        "models": [{"name": "m", "id": "llama", "tau": 1.0}],
        "scoring": {"model": "encoder"},
    }
    (home / "study.toml").write_text(tomli_w.dumps(data))
    study = store_study(prepare_study(*load_study_file(home / "study.toml")), "test")
    _, text = next(iter(all_texts(study)))
    Score.objects.create(text=text, words=7, copied=1, flags=[], meaning=0.5, encoder=study.scoring.model, revision="r")
    run("export", "paths", "--out", tmp_path / "out")

    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    for folder in (b"Rossi", tmp_path.name.encode()):
        assert [path.name for path in files if folder in unpacked(path.read_bytes())] == []
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    checksums = [hashlib.sha256((home / name).read_bytes()).hexdigest() for name in inputs]
    assert (sorted(manifest["inputs"].values()), manifest["models"][0]["location"]) == (sorted(checksums), "llama")
    assert "under encoder (revision r)" in (tmp_path / "out/methods.txt").read_text(encoding="utf-8")

    beside_the_models = (tmp_path / "out/study.toml").replace(home / "exported.toml")
    again, _ = load_study_file(beside_the_models)
    assert again.models[0].id == Study.objects.get().language_models.get().location


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_a_killed_export_leaves_the_earlier_one_and_nothing_else(tmp_path, name):
    def export(how):
        status = subprocess.run([sys.executable, "-c", KILLED, tmp_path / name, how], cwd=ROOT, check=False).returncode
        return status, {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    status, earlier = export("whole")
    assert (status, len(earlier)) == (0, 3 if name == "out" else 1)
    assert export("killed") == (-signal.SIGKILL, earlier)
