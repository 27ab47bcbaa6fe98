import html
import json
import re
import tomllib
from dataclasses import replace

import pytest

from annotation.design.draft import draft_study
from annotation.planning.advice import power_warnings, recommendation
from annotation.planning.brief import Brief, brief_of
from annotation.planning.cost import cost_of_draft
from annotation.planning.planner import Outlook, advise
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from tests.annotators import always, by_text
from tests.factories import fill_seats, make_study, pair_rows, pairs_study, published


def test_the_economical_design_has_the_same_power_for_far_less(run):
    plan = json.loads(run("power", "--json"))
    papers, economical = plan["designs"]["papers"], plan["designs"]["economical"]
    assert (plan["recommended"], plan["pairs_to_preserve"]) == ("economical", 345)
    assert 345 < papers["pairs"] < 370  # allowing for raters costs a little
    assert papers["pages"] == 5 * papers["pairs"] + 4 * papers["annotators"]
    assert (papers["margin"], economical["margin"]) == pytest.approx((0.1, 0.082), abs=0.0015)
    assert economical["as_hoped"]["holds"] >= 0.8
    assert economical["if_harmed"]["holds"] <= 0.025
    assert economical["as_hoped"]["pages"] < papers["pages"] / 3
    assert economical["pages"] == economical["pairs"] + 2 * economical["overlap"] + 4 * economical["annotators"]


def test_the_recommended_settings_have_the_power_that_was_promised(run):
    settings = tomllib.loads(run("power", "--power", 0.9, "--margin", 0.15).split("\n\n")[1])["evaluation"]
    assert 0.9 <= advise(Brief(**settings)).given.as_hoped.holds < 0.94


def test_a_study_is_sized_for_its_whole_claim(db, run):
    """At 640 pairs, whole simulated studies show this claim two times in three."""
    better = {"name": "easy", "text": "Easy?", "good": "yes", "goal": "better"}
    design = {"measure": "share", "raters": 1, "overlap": 20, "looks": 4, "questionnaire_size": 20, "margin": 0.082}
    pairs_study(640, questions=[better, {"name": "grammatical"}, {"name": "meaning"}], show_source=True, **design)
    designs = json.loads(run("power", "--study", "pairs", "--json"))["designs"]
    assert designs["given"]["as_hoped"]["holds"] == pytest.approx(0.66, abs=0.05)
    assert designs["given"]["if_harmed"]["holds"] < 0.025
    assert 760 <= designs["economical"]["pairs"] <= 900


def test_a_budget_is_never_exceeded_and_nearly_used():
    advice = advise(Brief(budget=200, comparisons=2))
    assert 180 < advice.papers.cost.total <= 200
    assert 180 < advice.economical.cost.total <= 200
    assert advice.economical.as_hoped.holds > 1.5 * advice.papers.as_hoped.holds
    assert "does not pay for" in recommendation(advise(Brief(budget=1)))


def test_a_shared_reference_is_read_once():
    in_pairs, together = (advise(Brief(comparisons=2, texts=texts)).economical for texts in (2, 3))
    assert together.pages() == in_pairs.pages() / 2
    assert 0.7 < together.cost.total / in_pairs.cost.total < 0.8


def test_a_slider_needs_the_pairs_that_its_spread_asks_for():
    """A t-test would need (2.8 x 30 / 4)² = 441, and allowing for raters and looks takes some more."""
    assert 441 < advise(Brief(kind="slider", sd=30, margin=4)).economical.design.pairs < 1.4 * 441


@pytest.mark.parametrize(
    "wrong",
    [{"power": 80}, {"budget": 0}, {"looks": 0}, {"texts": 6}, {"margin": 10}, {"kind": "scale", "margin": 5}],
)
def test_impossible_figures_are_refused(wrong):
    with pytest.raises(UserError):
        Brief(**wrong)


def test_the_power_and_publish_pages_give_one_cost(admin_client, run):
    rows = [row | {"baseline": "word " * 60} for row in pair_rows(30) + pair_rows(12, "other")]
    questions = [{"name": "grammatical"}, {"name": "natural"}]
    study = pairs_study(rows, questions=questions, attention_checks=2, pay={"currency": "USD", "hourly": 14})
    price = f"${cost_of_draft(draft_study(study)).total:,.2f}"
    publish = admin_client.get("/studies/pairs/publish/").text
    power = admin_client.get(html.unescape(re.search(r'href="(/power/\?.*?)"', publish)[1])).text
    assert price in publish
    assert power.count(price) == 4  # at most, on average in either case, and for the exact test
    assert price in run("power", "--study", "pairs")
    # Its margin of 0.1 is not a tenth of a point of a slider.
    assert "A loss of 10:" in admin_client.get("/power/?study=pairs&kind=slider&margin=0.1&drop=0.1").text


def test_a_pilot_sets_the_variation(admin_client, run):
    protocol = published(8, raters=3, questions=[{"name": "grammatical"}, {"name": "natural"}])
    fill_seats(protocol, 3, judge=lambda page: always("3")(page) | by_text(page))
    assert "From the 8 pairs of “pairs”, 25% of pairs are discordant" in admin_client.get("/power/?pilot=pairs").text
    # Its raters never disagree, so the share falls as far as the majority does.
    assert json.loads(run("power", "--pilot", "pairs", "--json"))["designs"]["economical"]["margin"] > 0.097
    assert "From the 8 pairs" in run("power", "--pilot", "pairs", "--kind", "scale")
    assert "has no slider question" in admin_client.get("/power/?pilot=pairs&kind=slider").text


def test_the_planner_deals_waves_and_shared_pages_as_publishing_does(db):
    names = ["a", "b", "c"]
    systems = [{"name": name, "texts": [f"Text {name} number {i}." for i in range(130)]} for name in names]
    design = {"layout": "together", "measure": "share", "raters": 1, "overlap": 30, "looks": 3, "pairs": 130}
    sources = {"texts": [f"Source number {i}." for i in range(130)]}
    draft = draft_study(make_study({"name": "s", "sources": sources, "systems": systems, "evaluation": design}))
    unaided = Outlook.given(replace(brief_of(draft), priced=None))
    assert (unaided.cost, unaided.pages(), unaided.brief.comparisons) == (cost_of_draft(draft), 190, 2)


def test_the_preflight_check_judges_a_design_by_its_own_verdict():
    economical = EvaluationSpec(measure="share", raters=1, overlap=20, looks=4, questionnaire_size=20, margin=0.082)
    assert list(power_warnings(economical, 640)) == []
    assert "With up to 200 pairs in 4 waves" in next(power_warnings(economical, 200))
    assert "against a margin of 0.2 points" in next(
        power_warnings(EvaluationSpec(questions=[{"name": "natural", "margin": 0.2}]), 50)
    )


@pytest.mark.parametrize(
    ("panel", "pairs", "better"), [(2, 400, "More people would"), (12, 60, "More sentences would")]
)
def test_the_planner_says_whether_a_panel_needs_people_or_sentences(run, panel, pairs, better):
    design = "--raters", 2, "--measure", "share", "--questionnaire-size", 10, "--hourly", 0
    assert better in run("power", "--panel", panel, "--pairs", pairs, *design)
