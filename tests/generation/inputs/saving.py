"""A table, written in each way that the readers accept."""

import csv
import io
import json

import openpyxl
from hypothesis import strategies as st

from generation.inputs.files.inputs import InputFile


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@st.composite
def saved(draw, rows):
    """The first of `rows` is the header."""
    suffix = draw(st.sampled_from(["csv", "tsv", "txt", "xlsx", "jsonl", "json"]))
    above = draw(st.sampled_from([[], [["Our table"], []], [["edition: 2", "made: spring"], []]]))
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if suffix == "xlsx":
        return InputFile("t.xlsx", workbook(Notes=[["by us"], ["in spring"]], Data=above + rows))
    if suffix == "json":
        text = json.dumps(objects, indent=draw(st.sampled_from([None, 1])), ensure_ascii=False)
    elif suffix == "jsonl":
        text = "\n".join(map(json.dumps, objects))
    else:
        buffer = io.StringIO()
        csv.writer(
            buffer,
            delimiter=draw(st.sampled_from(",;\t")),
            quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
            lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        ).writerows(above + rows)
        text = buffer.getvalue()
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    # A few random letters cannot show which code page they are in.
    return InputFile(f"t.{suffix}", text.encode(encoding), given_encoding=encoding if encoding == "cp1252" else None)
