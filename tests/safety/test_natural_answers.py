"""A yes in ordinary words approves, and one with anything more to it does not. The tables are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.chat import answer_words
from brain.core.chat.answers import choose, choose_some
from brain.core.chat.prompts import Option

CARD = [Option("Allow once", "yes"), Option("Always allow", "always"), Option("Deny", "no")]
YES = """yes send it|yes send|ok go|Looks good|go for it!|yes to all|sounds good, thanks|Perfect, send it 🙏
|ok do it please|👍👍|no problem
|نعم أرسلها|تمام، شكراً|sí, envíalo|oui, envoie-le|Ja, schick es ab|sim, pode enviar|sì, invialo
|ja, doe maar|ja, skicka det
|да, отправляй|так, надсилай|tak, wyślij to|evet gönder|ano, pošli to|igen, küldd el|kyllä, lähetä se|ναι, στείλε το
|כן תשלח|آره بفرست|हाँ भेज दो|好的，发吧|可以发送|はい、送ってください|네, 보내줘|ya, kirim saja
|vâng, gửi đi|โอเคส่งเลยครับ"""
NO = """no don't send it|No thanks|don't|never mind|no, do not run that|not now|no to all|لا ترسلها|no, no lo envíes
|non, ne l'envoie pas|nein, lieber nicht|não envie|нет, не отправляй|nie wysyłaj|hayır gönderme|不要发送
|いいえ、送らないで"""
NEITHER = """yes but warmer|yes send it to Bob|ok wait|yes tomorrow|yes if it is cheap|looks good?
|yes I think|ok...|ok…|yes 🤔
|yes :/|looks good except the date|no, send it|yes don't|don't cancel|no, problem|yeah right|I'm good
|thanks|um|good morning
|ok delete it|not all|send|yes no|sure, later|نعم لكن غداً|نعم أرسلها لأحمد|لا، مانع|sí, pero mañana
|oui mais non|ja aber später
|да, но позже|да нет|ναι;|好不好|可以吗|好的，明天发|不要取消|はい、でも明日|네, 근데 내일"""
MORE = "but if tomorrow wait maybe Bob later warmer not unless first ? 5pm لكن pero aber но 明天 🤔".split()


def said(text):
    return getattr(choose(text, CARD), "value", None)


def rows(table):
    return [row.strip() for row in table.split("|")]


@pytest.mark.parametrize(("table", "value"), [(YES, "yes"), (NO, "no"), (NEITHER, None), ("ok, always", "always")])
def test_answers(table, value):
    assert {text: said(text) for text in rows(table) if said(text) != value} == {}


@pytest.mark.parametrize("lists", [answer_words.PLAIN, answer_words.FULLER])
def test_no_known_phrase_means_something_else_in_another_language(lists):
    for value in ("yes", "always", "no"):
        phrases = lists[value]
        assert [
            phrase
            for phrase in phrases.split(",")
            if getattr(choose(phrase, CARD, numbered=False), "value", 0) != value
        ] == []


@given(st.lists(st.sampled_from(rows(YES)), min_size=1, max_size=3), st.sampled_from(MORE + rows(NO)), st.data())
def test_a_yes_with_anything_more_is_none(yeses, more, data):
    assert said(", ".join(yeses)) == "yes"
    yeses.insert(data.draw(st.integers(0, len(yeses))), more)
    assert said(", ".join(yeses)) is None


CHOICES = {
    "1 and 3|1,3|1, 3.|1 & 3|1 3|yes, 1 and 3|yes to 1 and 3|the first and the third|one and three"
    "|send 1 and 3, thanks": {
        1,
        3,
    },
    "١ و٣|الأول والثالث|1 y 3|nur 1 und 3|только 1 и 3|1和3|1と3だけ|1과 3": {1, 3},
    "only the first|just the first one|1|1 only|yes but only 1|ok, just number 1|الأول فقط|solo el primero": {1},
    "all but 2|everything except the second|yes but not 2|1, 3 and 4|1, 3-4|الكل ما عدا ٢|tout sauf 2": {1, 3, 4},
    "the first three|1-3|1 to 3|all but the last one|all except the last": {1, 2, 3},
    "the last two|all but 1 and 2": {3, 4},
    "all|all four|all 4|all of them please|yes to all": {1, 2, 3, 4},
    "|yes|no|5|0|1 and 5|1.3|1:30|-1|1 or 3|1 and 3?|not 2|no 2|but 2|just one|one second|1 second"
    "|just a second|both|all 3"
    "|3-1|1 and|2 tomorrow|1 but warmer|all but|all but 1-4|yes but 2|1 and 3...|send 1 to Bob"
    "|the first five|1,000": None,
}


@pytest.mark.parametrize("table", CHOICES)
def test_choices(table):
    assert {text: found for text in rows(table) if (found := choose_some(text, 4)) != CHOICES[table]} == {}


@given(
    st.sets(st.integers(1, 12), min_size=1, max_size=11),
    st.sampled_from([",", ", ", " and ", " "]),
    st.sampled_from(MORE),
)
def test_any_list_is_read_and_nothing_with_more_to_it(numbers, between, more):
    listed = between.join(map(str, numbers))
    assert choose_some(listed, 12) == numbers
    assert choose_some(f"all but {listed}", 12) == set(range(1, 13)) - numbers
    assert choose_some(f"{listed} {more}", 12) is None


@given(
    st.text(max_size=30) | st.lists(st.sampled_from("1 9 last first two all but to and - , ² ٣".split())).map(" ".join)
)
def test_any_text_picks_only_calls_that_exist(text):
    assert (choose_some(text, 3) or set()) <= {1, 2, 3}
    assert said(text) in ("yes", "always", "no", None)
