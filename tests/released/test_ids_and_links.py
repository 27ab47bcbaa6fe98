"""What the second release could store of platform ids and links to Prolific, made from its recording by SQL."""

import zipfile

import pytest

from tests.released.recorded import folder
from tests.released.test_upgrade import move_to_postgres
from tests.servers import UNDRAWN, altered
from tests.support import unpacked

TURK, GONE, LINK = "A2XQ9ZK41LMN7P", "5f3a9c0d1e2b4a6f7c8d9e01", "6b1d" * 6


def protocol(name):
    return (
        f"(SELECT p.id FROM annotation_protocol p JOIN generation_study s ON s.id = p.study_id WHERE name = '{name}')"
    )


def log(site, name, text, day):
    site.sql(
        "INSERT INTO annotation_event (study_id, actor, text, at) "
        f"SELECT id, 'ed', '{text}', '2026-01-0{day} 10:00:00' FROM generation_study WHERE name = '{name}'"
    )


def plant(site):
    first, said = f"protocol_id = {protocol('extended')} AND number = 1", f"{TURK} and {GONE} wrote"
    site.sql(f"UPDATE annotation_annotator SET platform_id = '{TURK}', comment = '{said}' WHERE {first}")
    site.sql(f"UPDATE annotation_annotator SET exclusion = '{said}' WHERE {first}")
    site.sql(
        f"UPDATE annotation_response SET note = '{said}' WHERE assignment_id IN (SELECT id FROM annotation_assignment "
        f"WHERE annotator_id = (SELECT id FROM annotation_annotator WHERE {first}))"
    )
    site.sql("DROP TRIGGER annotation_amendment_frozen")
    site.sql(f"UPDATE annotation_amendment SET reason = '{said}' WHERE {first}")
    site.sql(
        "CREATE TRIGGER annotation_amendment_frozen BEFORE UPDATE ON annotation_amendment "
        "BEGIN SELECT RAISE(ABORT, 'a published study cannot change'); END"
    )
    log(site, "extended", said, 1)
    for day, name in enumerate(("together", "pairs", "extended"), 1):
        site.sql(f"UPDATE annotation_protocol SET prolific_id = '{LINK}' WHERE id = {protocol(name)}")
        log(site, name, f"Linked to the Prolific study {LINK}", day)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_an_upgrade_takes_ids_out_of_texts_and_leaves_a_link_to_its_first_study(new_site, database):
    site = new_site(postgres=database == "postgresql", migrated=False)
    with zipfile.ZipFile(folder(2) / "home.zip") as archive:
        archive.extractall(site.home)
    url, site.env["DATABASE_URL"] = site.env["DATABASE_URL"], ""
    plant(site)
    site.env["DATABASE_URL"] = url
    if url:
        move_to_postgres(site)
    site.program = altered(UNDRAWN)
    site.run("export", "extended", "--out", "out.zip")

    exported = unpacked((site.home / "out.zip").read_bytes())
    assert [word.encode() in exported for word in (TURK, GONE, "a001 and [id] wrote")] == [False, False, True]
    for place in ("event.text", "amendment.reason", "annotator.exclusion", "annotator.comment", "response.note"):
        table, column = place.split(".")
        texts = site.sql(f"SELECT DISTINCT {column} FROM annotation_{table} WHERE {column} LIKE '% and % wrote'")
        assert texts == [("a001 and [id] wrote",)], place
    linked = site.sql(f"SELECT id FROM annotation_protocol WHERE prolific_id = '{LINK}'")
    assert linked == site.sql(f"SELECT {protocol('together')}")
    assert site.count(f"annotation_event WHERE text LIKE 'Unlinked from the Prolific study {LINK}, %'") == 2
