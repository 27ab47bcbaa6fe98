"""A study in three waves, and the people to fill it."""

from annotation.collecting.seats import free_seats
from annotation.publishing.publication import publish
from tests.factories import make_study, person, systems_data

ECONOMICAL = {"measure": "share", "raters": 1, "looks": 3, "questionnaire_size": 5, "pairs": 60}


def in_waves(**evaluation):
    """Every text of "steered" is bad and no other is. The margin is too narrow for "human" to be called preserved."""
    data = systems_data(60, **ECONOMICAL | {"margin": 0.01} | evaluation)
    for system, mark in zip(data["systems"], ("first", "BAD", "third"), strict=True):
        system["texts"] = [f"Text {i}, {mark}" for i in range(60)]
    return publish(make_study(data), "test")


def fill(protocol):
    while free_seats(protocol).exists():
        person(protocol, f"p{protocol.annotators.count()}").start().finish()
