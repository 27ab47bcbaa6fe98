from xml.etree import ElementTree

from generation.presentation.figures import render


def test_a_name_with_control_characters_gives_a_well_formed_svg():
    svg = render(lambda figure: figure.suptitle("soft\x01\x1b[0m\uffff"), "svg")
    assert ElementTree.fromstring(svg).tag.endswith("svg")
