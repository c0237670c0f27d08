import pytest
from hypothesis import given
from hypothesis import strategies as st

from c2t import Options, Refusal
from c2t.options import OPTIONS, Option, OptionParser

parse_assignments = OptionParser(*OPTIONS.values()).parse


@pytest.mark.parametrize(
    "raw_text",
    [
        "lambda0=0,5 k=20",
        "λ0 = 0.5, K = 20",
        "λ₀: .5; top-k: 20",
        "--lambda0 0,5 k 20",
        "l0=0,5,k=20",
    ],
)
def test_parser_accepts_assignment_syntax_variants(raw_text):
    assert parse_assignments(raw_text) == {"lambda0": 0.5, "top_k": 20}


def test_parser_accepts_booleans_and_choices():
    assert parse_assignments("inflect=No method=Classic") == {
        "inflect": False,
        "method": "classic",
    }


@pytest.mark.parametrize("raw_text", ["style=Sci-Fi", "genre: sci fi", 'style="scifi"', "scifi"])
def test_parser_accepts_choice_aliases_and_bare_choice(raw_text):
    assert parse_assignments(raw_text) == {"style": "scifi"}


@pytest.mark.parametrize("raw_text", ["length=50 tokens k=3", "k=3 tokens=50", "k 3 tokens 50"])
def test_parser_distinguishes_unit_from_next_option_name(raw_text):
    assert parse_assignments(raw_text) == {"max_tokens": 50, "top_k": 3}


@pytest.mark.parametrize(
    ("raw_text", "expected_values", "expected_rest"),
    [
        ("Rounds = 3, time=30s It was dark.", {"rounds": 3, "seconds": 30}, "It was dark."),
        ("rounds=3,time=30 S was a spy.", {"rounds": 3, "seconds": 30}, "S was a spy."),
        ("Time: noon. 3 rounds, E=mc2, grounds=1", {}, "Time: noon. 3 rounds, E=mc2, grounds=1"),
    ],
)
def test_extract_returns_assignments_and_remaining_text(raw_text, expected_values, expected_rest):
    seconds = Option("seconds", 60, "", 15, 600, aliases=("time",), units=("s",))
    assert OptionParser(Option("rounds", 5, "", 1, 20), seconds).extract(raw_text) == (
        expected_values,
        expected_rest,
    )


@pytest.mark.parametrize(
    ("raw_text", "message"),
    [
        ("lambda0=6", "from 0 to 5"),
        ("lambda0=nan", "from 0 to 5"),
        ("k=0", "from 1 to 100"),
        ("k=2,5", "whole number"),
        ("length=1431", "from 10 to 1430"),
        ("best_of=17", "from 1 to 16"),
        ("colour=red", "no setting 'colour'"),
        ("method=best", "smooth, classic"),
        ("k", "Cannot read"),
    ],
)
def test_parser_error_lists_valid_values(raw_text, message):
    with pytest.raises(Refusal, match=message):
        parse_assignments(raw_text)


@pytest.mark.parametrize(
    "invalid_options", [{"top_k": True}, {"lambda0": float("nan")}, {"inflect": "no"}]
)
def test_options_constructor_rejects_invalid_values(invalid_options):
    with pytest.raises(Refusal):
        Options(**invalid_options)


@given(st.lists(st.sampled_from(["k", "λ0", "=", " ", ",", "5", "-", ".", "on", "٣"])).map("".join))
def test_parsed_values_always_pass_validation(raw_text):
    try:
        values = parse_assignments(raw_text)
    except Refusal:
        return
    assert all(getattr(Options(**values), name) == value for name, value in values.items())


@pytest.mark.parametrize(
    ("length", "phrases", "expected"), [(90, 0, 50), (90, 3, 68), (90, 12, 90), (10, 1, 10)]
)
def test_for_later_part_scales_max_tokens_by_phrase_count(length, phrases, expected):
    assert Options(max_tokens=length).for_later_part(phrases).max_tokens == expected


@pytest.mark.parametrize("text", ["level=B1", "level b1", "B1", "level=В1"])
def test_level_is_parsed_in_any_case_and_alphabet(text):
    assert OptionParser(*OPTIONS.values()).parse(text) == {"level": "B1"}
