import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.chat.answers import choose
from brain.core.chat.prompts import Option

APPROVAL = [Option("Allow once", "yes"), Option("Always allow", "always"), Option("Deny", "no")]
MEANINGS = {
    "yes": ["Yes, please.", " 1. ", "١", "👍", "👍🏽", "YES!", "ok thanks", "Sí, por favor", "نَعَم", "Да", "好的", "1)",
            "allow once", "Yes, go ahead", "1️⃣", "the first one", "ja bitte", "はい", "option 1", "yes 👍"],
    "always": ["٢", "2", "Always", "yes, always", "always allow", "２", "two"],
    "no": ["No.", "no thanks", "3", "👎", "لا", "Nein", "don’t", "deny"],
    None: ["yes but not yet", "yes?", "yes no", "wait, check the status first", "not ok", "4", "0", "-1", "1 2", "1.5",
           "yesterday", "", "...", "ok but first tell me why", "👍👎", "please", "no, yes", "is it ok", "thanks"],
}  # fmt: skip


@pytest.mark.parametrize("meaning", MEANINGS)
def test_only_a_whole_plain_answer_counts(meaning):
    for typed in MEANINGS[meaning]:
        chosen = choose(typed, APPROVAL)
        assert (chosen and chosen.value) == meaning, typed


def test_a_label_comes_before_a_position():
    def pick(typed, *labels):
        chosen = choose(typed, [Option(label, label) for label in labels])
        return chosen and chosen.value

    assert pick("2", "2", "4", "6") == "2"
    assert pick("3", "2", "4", "6") is None
    assert pick("two", "2", "4", "6") == "2"
    assert pick("cafe", "Tea", "Café") == "Café"
    assert pick("C++", "C", "C++", "C#") == "C++"
    assert pick("yes please", "No", "Yes") == "Yes"
    assert pick("yes", "Tea", "Coffee") is None
    assert pick("Later?", "Now", "Later?") == "Later?"


@given(st.text(max_size=30), st.sampled_from(["but wait", "not now", "if it is safe"]))
def test_a_reservation_approves_nothing(anything, reservation):
    assert choose(f"yes {reservation} {anything}", APPROVAL) is None
