import re
from html.parser import HTMLParser

from bot.features.games.rules import events
from bot.features.games.views.page import render_game_page
from tests.bot.features.games.rules_driver import RulesDriver


class ParsedPage(HTMLParser):
    def __init__(self, game):
        super().__init__()
        self.tags, self.text = [], ""
        self.name, content = render_game_page(game, now=0)
        self.source = content.decode()
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_page_is_self_contained_with_attribution_and_unique_player_colors():
    driver = RulesDriver("relay", rounds=2)
    driver.play_round(*range(1, 21))
    driver.play_round()
    driver.expire_phase()
    parsed_page = ParsedPage(driver.game)
    assert parsed_page.name == "relay-1970-01-01.html" and "Machine-written" in parsed_page.text
    assert not re.search(r"src=|href=|url\(|@import|<script", parsed_page.source)
    hues = [attributes["style"] for tag, attributes in parsed_page.tags if tag == "mark"]
    assert len(hues) == 40 and len(set(hues[:20])) == 20 and set(hues[:20]) == set(hues[20:])


def test_page_escapes_user_input():
    driver = RulesDriver("relay", rounds=1)
    driver.game.setup.opening = "</title><h3>{{ 7 * 7 }}"
    driver.apply_event(events.Move(1, "<img src=x>", "</mark><u>a & b"))
    driver.play_round(2)
    driver.expire_phase()
    parsed_page = ParsedPage(driver.game)
    assert not {"h3", "img", "u"} & {tag for tag, _ in parsed_page.tags}
    for raw_text in (driver.game.setup.opening, "<img src=x>", "</mark><u>a & b"):
        assert raw_text in parsed_page.text
