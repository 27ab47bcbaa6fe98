"""Set up, Publish and Power give one study one price."""

import json
import re
from itertools import product

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.design.draft import draft_study
from annotation.planning.brief import brief_of
from annotation.planning.cost import cost_of, cost_of_draft
from annotation.planning.planner import Outlook, advise
from annotation.publishing.publication import publish
from generation.inputs.files.inputs import files_beside
from generation.models import Study
from tests.factories import make_study, model_study_data, pair_rows, systems_data, systems_study
from tests.filling import send
from tests.support import ROOT
from ugldstudy.studies.creation import prepare_study, store_study
from ugldstudy.studies.study_file import check_study_file

pytestmark = pytest.mark.django_db
WAVES = {"measure": "share", "raters": 1, "overlap": 5, "looks": 3, "questionnaire_size": 5}
GOLD = [{"good": "The cat sat.", "bad": "Cat the sat."}]


def uneven(**evaluation):
    """Texts of many lengths, some with a preamble and some missing, and two sources that are kept from annotators."""
    data = systems_data(40) | {"evaluation": evaluation}
    data["sources"] |= {"left_out": {"Source text 39": "unfit"}, "tuning": ["Source text 38"]}
    for period, system in enumerate(data["systems"], 5):
        texts = (f"Here is the rewritten sentence: {text}" + " word" * 3 * n for n, text in enumerate(system["texts"]))
        system["texts"] = [text if n % period != 1 else "" for n, text in enumerate(texts)]
    return data


# Each with its number of comparisons.
DESIGNS = {
    "against the reference": (systems_data(30), 2),
    "all against all": (systems_data(30, contrasts="all", gold=GOLD), 3),
    "all on one page": (systems_data(30, contrasts="all", layout="together"), 3),
    "listed, on one page": (uneven(contrasts=[["plain", "human"], ["source", "steered"]], layout="together"), 2),
    "waves": (uneven(contrasts="all", **WAVES), 3),
    "a trimmed sample": (uneven(pairs=12, trim=["preamble"], show_source=True, attention_checks=2), 2),
    "ready-made": ({"name": "systems", "pairs": {"rows": pair_rows(30) + pair_rows(8, "b")}, "evaluation": WAVES}, 2),
}


@pytest.mark.parametrize(("data", "comparisons"), DESIGNS.values(), ids=DESIGNS)
def test_set_up_publish_and_power_agree(admin_client, run, data, comparisons):
    file = SimpleUploadedFile("study.toml", tomli_w.dumps(data).encode())
    set_up = send(admin_client, admin_client.post("/new/", {"files": file}, follow=True))
    quote, price = re.search(r"([\d,]+ annotators for about .*?: (£[\d,.]+) with fees)", set_up.text).groups()
    send(admin_client, set_up, action="create")
    assert quote in admin_client.get("/studies/systems/publish/").text
    power = admin_client.get("/power/?study=systems").text
    assert (price in power, f"are for {comparisons} comparisons" in power) == (True, True)
    assert f"£{json.loads(run('power', '--study', 'systems', '--json'))['cost']:,.2f}" == price
    if "looks" not in data["evaluation"]:
        assert str(cost_of(publish(Study.objects.get(), "test"))) == quote


def test_the_price_follows_the_texts_own_length():
    """10 pages of 2 x 3 words and two answers take 10 x (3 + 18) s, so 2 + 4 minutes: 90p at £9 an hour."""
    data = systems_data(10, raters=3, systems=["source", "human"])
    cost = prepare_study(check_study_file(data), files_beside(ROOT)).cost
    assert str(cost) == "3 annotators for about 6 minutes at £0.90 each: £4.09 with fees"


def test_texts_still_to_be_written_are_priced_as_long_as_their_sources():
    data = model_study_data("some/model", tasks=["paraphrase"]) | {"evaluation": {"show_source": True}}
    prepared = prepare_study(check_study_file(data), files_beside(ROOT))
    study = store_study(prepared, "test")
    for system, source in product(study.systems.all(), study.sources.all()):
        system.texts.create(source=source, text=source.text)
    assert prepared.cost == cost_of_draft(draft_study(study))


def test_other_layouts_are_priced_for_all_three_comparisons_of_three_systems():
    together = draft_study(systems_study(50, contrasts="all", layout="together"))
    in_pairs = draft_study(make_study(systems_data(50, contrasts="all") | {"name": "in-pairs"}))
    assert (together.seats, in_pairs.seats) == (10, 30)
    assert Outlook.given(brief_of(together, texts=2)).cost.annotators == 30
    assert Outlook.given(brief_of(in_pairs, texts=3)).cost.annotators == 10
    papers = advise(brief_of(together)).papers
    assert papers.cost.annotators == 3 * sum(papers.design.seats)
