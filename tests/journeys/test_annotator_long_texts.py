from annotation.publishing.publication import publish
from tests.annotation.design.test_timing import abstracts
from tests.browsing import assert_accessible, begin


def test_on_a_wide_screen_they_stand_side_by_side_with_the_source_in_view(phone):
    page = begin(phone(publish(abstracts(gold=[]), "test")))
    assert_accessible(page)
    page.set_viewport_size({"width": 1280, "height": 600})
    source, first, second = (card.bounding_box() for card in page.locator(".card").all())
    assert source["x"] < first["x"] < second["x"]
    assert first["y"] == second["y"]
    page.get_by_label("Yes").last.check()
    assert page.locator(".source").bounding_box()["y"] + source["height"] > 300
    assert_accessible(page)
