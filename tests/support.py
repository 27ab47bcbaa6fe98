"""What tests need from the machine, and what happens when it is missing."""

import io
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def unavailable(reason):
    """Skip on a user's machine; fail in CI, where everything is installed."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        unavailable(f"the public test data is missing: ../shared/{name}")
    return path


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return unavailable(f"{names[0]} is not on PATH")


def unpacked(data):
    """With every archive opened, a workbook inside an export too, since compression hides a leak."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"\n".join(name.encode() + unpacked(archive.read(name)) for name in archive.namelist())


def typeset(export):
    """Compiles an export's tables in a paper with columns of 7.7 cm, and returns pdfLaTeX's messages."""
    inputs = "".join(rf"\input{{tables/{path.name}}}\clearpage" for path in (export / "tables").iterdir())
    head = r"\documentclass[11pt,a4paper,twocolumn]{article}\usepackage{booktabs}"
    head += r"\setlength{\textwidth}{16cm}\setlength{\columnsep}{0.6cm}"
    (export / "paper.tex").write_text(rf"{head}\begin{{document}}x{inputs}\end{{document}}")
    command = [program("pdflatex"), "-halt-on-error", "paper"]
    latex = subprocess.run(command, cwd=export, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert latex.returncode == 0, latex.stdout[-1500:]
    return latex.stdout
