"""No page of a study is a dead end."""

from annotation.models import Protocol
from annotation.publishing.publication import publish, set_state
from tests.annotators import always
from tests.factories import fill_seats, systems_study


def test_each_page_leads_to_what_comes_next(db, admin_client):
    def page(path=""):
        return admin_client.get(f"/studies/systems/{path}").text

    study = systems_study(8, raters=1, measure="share", looks=2)
    assert 'href="/studies/systems/publish/">Check and publish' in page("review/")
    assert "This study has only 8 sources" in admin_client.get("/power/?study=systems").text
    assert "This study has only" not in admin_client.get("/power/").text

    protocol = publish(study, "test")
    assert "Check and publish" not in page("review/")
    assert "Collect ratings" in page()

    fill_seats(protocol, 2, judge=always("yes"))
    assert "Decide on the next wave" in page()
    assert "Open wave 2</button>" in page("results/")
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert "Pay 2 annotators" in page("results/")
