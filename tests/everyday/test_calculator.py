import contextlib
from datetime import date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.toolkit.places import zone_of
from skills.calculator import dates, numbers, units

NOW = datetime(2027, 1, 3, 14, 5, tzinfo=ZoneInfo("Europe/Berlin"))
DAYS = st.dates(date(1900, 1, 1), date(2200, 1, 1))


@pytest.mark.parametrize(
    ("text", "result"),
    {
        "0.1 + 0.2": "= 0.3",
        "18% of 74.50": "= 13.41",
        "80 + 15%": "= 92",
        "10% + 5%": "= 0.15",
        "20% off 80": "= 64",
        "20 as % of 80": "= 25",
        "10 % 3": "= 1",
        "$1,234.50 x 2": "= 2469",
        "1.234,56 + 3,5": "= 1238.06",
        "max(1,200)": "= 200",
        "sum(1,200.50, 300)": "= 1500.5",
        "round(2.675, 2) - round(-0.5)": "= 3.68",
        "-2^2": "= -4",
        "2^100": f"= {2**100}",
        "sqrt(16)": "= 4",
        "sqrt(2)": "≈ 1.41421356237",
        "100 / 3": "≈ 33.3333333333",
        "1000 * (1 + 0.05/365)^(365*30)": "≈ 4481.22868852",
    }.items(),
)
def test_numbers(text, result):
    assert numbers.answer(text).endswith(f" {result}")


@pytest.mark.parametrize(
    ("text", "why"),
    {
        "9^9^9^9": "lie between",
        "0.1^(10^300)": "lie between",
        "1/0": "by zero",
        "0^-1": "by zero",
        "sqrt(-1)": "no result",
        "5 EUR + 3 USD": "currencies",
        "__import__('os').getcwd()": "cannot be read",
        "round(1, 10^9)": "cannot be read",
        "(" * 500 + "1" + ")" * 500: "cannot be read",
    }.items(),
    ids=lambda value: value[:20],
)
def test_what_has_no_result_is_refused(text, why):
    with pytest.raises(Problem, match=why):
        numbers.answer(text)


def joined(parts):
    (left, a), sign, (right, b) = parts
    sign = "*" if sign == "/" and not b else sign
    return (
        f"({left} {sign} {right})",
        a + b if sign == "+" else a - b if sign == "-" else a * b if sign == "*" else a / b,
    )


AMOUNTS = st.decimals(-(10**7), 10**7, places=2).map(lambda number: (f"{number:,}", Fraction(number)))


@given(st.recursive(AMOUNTS, lambda inner: st.tuples(inner, st.sampled_from("+-*/"), inner).map(joined), max_leaves=8))
def test_any_sum_is_exact(case):
    text, value = case
    assert numbers.Sum(text).value == value
    sign, shown = numbers.answer(text).split()[-2:]
    assert abs(Fraction(shown) - value) <= (0 if sign == "=" else abs(value) / 10**11)


WORDS = "9 0 1,5 2027-02-28 9:30 ^ ( ) % + - / , . of to in ago days until may today time km F sqrt( ln( friday"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=7).map(" ".join))
def test_any_text_gets_an_answer_or_a_reason(text):
    for work in (lambda: dates.answer(text, NOW) or numbers.answer(text), lambda: units.convert(text, "km")):
        with contextlib.suppress(Problem):
            assert work()


@given(DAYS, st.integers(1, 5000), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y"]))
def test_dates_agree_with_counting_days(day, count, spelling):
    later, written = day + timedelta(count), day.strftime(spelling)
    assert f"{later:%A} {later.day} {later:%B %Y} ({later})" in dates.answer(f"{written} + {count} days", NOW)
    assert f"({day})" in dates.answer(f"{count} days before {later}", NOW)
    assert dates.answer(f"days between {written} and {later}", NOW).startswith(f"{count} day")
    working = [each for n in range(count) if (each := day + timedelta(n + 1)).weekday() < 5]
    assert dates.answer(f"working days from {day} to {later}", NOW).startswith(f"{len(working)} working")
    assert not working or f"({working[-1]})" in dates.answer(f"{day} + {len(working)} working days", NOW)


@pytest.mark.parametrize(
    ("text", "result"),
    {
        "2027-01-31 + 1 month": "Sunday 28 February 2027",
        "2027-03-01 + 45": "15 April 2027",
        "how many days until 1 January": "363 days",
        "days since 24 dec": "10 days",
        "2027-12-24 - today": "355 days",
        "what day of the week is July 4th, 2030": "Thursday",
        "next friday + 2 weeks": "22 January",
        "days until Easter": "84 days",
        "days until the end of the month": "28 days",
        "days until 29 February": "2028",
        "days from 2030-01-10 to 1 March": "50 days",
        "tomorrow 9am EST in London": "is 14:00 on Monday 4",
        "22:00 to 6:30": "8 h 30 min",
        "2027-03-27 23:00 + 8 hours": "08:00",
        "time in India": "It is 18:35",
        "2027-03-20 3pm Berlin to New York": "is 10:00",
        "9:00 New York time to my time": "is 15:00",
        "time difference between London and Tokyo": "9 h ahead",
    }.items(),
)
def test_dates_and_times(text, result):
    assert result in dates.answer(text, NOW)


@pytest.mark.parametrize("text", ["03/04/2027", "2027-02-30", "March 2027", "today + 99999999999 days"])
def test_no_date_is_guessed(text):
    with pytest.raises(Problem):
        dates.answer(text, NOW)


def test_places():
    known = {"new york, NY": "America/New_York", "Mumbai": "Asia/Kolkata", "São Paulo": "America/Sao_Paulo"}
    known |= {"Kyoto, Japan": "Asia/Tokyo", "UTC+2": "Etc/GMT-2", "europe/paris": "Europe/Paris"}
    assert {place: str(zone_of(place)) for place in known} == known
    for place in ("Paris, Texas", "Australia", "Georgia", "../../etc/passwd", ""):
        with pytest.raises(Problem, match="no single time zone"):
            zone_of(place)


@pytest.mark.parametrize(
    ("amount", "target", "result"),
    [
        ("5 miles", "km", "= 8.04672 kilometer"),
        ("-40 °C", "degrees Fahrenheit", "= -40 degrees Fahrenheit"),
        ("5'11\"", "cm", "= 180.34 centimeter"),
        ("180 cm", "feet and inches", "≈ 5 foot 10.86614 inch"),
        ("1 1/2 cups", "ml", "1.5 US cup = 354.88235475"),
        ("1 uk pint", "ml", "= 568.26125"),
        ("1 acre", "m²", "= 4046.8564224"),
        ("2 GB", "mb", "= 2000 megabyte"),
    ],
)
def test_units(amount, target, result):
    assert result in units.convert(amount, target)


async def test_in_a_chat(chat):
    assert await chat.use("calculate", expression="What is 17 * 23?") == "17 * 23 = 391"
    assert "= 68 degrees Fahrenheit" in await chat.use("calculate", expression="20 C in F")
    assert "density" in await chat.use("calculate", expression="2 cups to grams")
    assert "no unit" in await chat.use("calculate", expression="1 m to m^9^9^9")
    assert "which is in 14 days" in await chat.use("calculate", expression="today + 2 weeks")
