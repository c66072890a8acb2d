"""The catalogue against the source: nothing missing, nothing left over, and nothing lost in translation."""

import ast
import calendar
import functools
import json
import pickle
import re
import subprocess
import sys
import tomllib
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.installed import FEATURES
from brain.core.base import phrases
from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.languages.direction import MARK
from brain.core.base.phrases import SLASH, code, duration, in_english, phrase, plain, translated
from brain.core.base.translatable import Translatable, from_json, join, rewrite, to_json
from brain.core.brain import commands_of
from brain.core.chat.answers import choose
from brain.core.chat.prompts import Option
from brain.core.safety import cards
from brain.core.safety.gate import Verdict
from brain.features.language.feature import language_code
from brain.features.schedule.timing import show

ROOT = Path(__file__).parents[2]
ARABIC = tomllib.loads((ROOT / "brain/core/base/languages/ar.toml").read_text(encoding="utf-8"))
TEMPLATES = ARABIC["phrases"] | ARABIC["details"]
TEXTS = ARABIC["commands"] | ARABIC["reasons"] | ARABIC["texts"] | ARABIC["dates"]
PLACEHOLDER = re.compile(r"\{\w+\}")
# Placeholders, commands, code, bold, line breaks and the names of settings.
KEPT = re.compile(r"`[^`]+`|\{\w+\}|(?<![\w/])[/!][a-z]+|\*\*|\n|\b[A-Z]+(?:_[A-Z]+)+\b")


@functools.cache
def source():
    """The first argument of each `phrase` with its place, the templates of `Translatable`, and all strings."""
    templates, translatable, strings = [], set(), set()
    for package in ("bot", "brain", "channels", "skills", "wolfeel"):
        for path in (ROOT / package).rglob("*.py"):
            text = path.read_text(encoding="utf-8")
            translates = "import Translatable" in text
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    strings.add(node.value)
                    # A template may stand in a table, away from the call.
                    if translates and re.search(r"(?<![{/])\{[a-z]+\}(?!\})", node.value) and " " in node.value:
                        translatable.add(node.value)
                elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("phrase", "phrases.phrase"):
                    templates.append((f"{path}:{node.lineno}", node.args[0]))
    return templates, translatable - {getattr(node, "value", "") for _, node in templates}, strings


@pytest.fixture
def arabic():
    phrases.speak("ar")
    yield
    phrases.speak("en")


def test_every_template_and_help_is_translated_and_no_entry_is_left_over():
    templates, translatable, strings = source()
    assert [place for place, node in templates if not isinstance(node, ast.Constant)] == []
    worded = {node.value for _, node in templates if re.search("[A-Za-z]", PLACEHOLDER.sub("", node.value))}
    assert sorted(worded - TEMPLATES.keys()) == [], "Add these to brain/core/base/languages/ar.toml."
    assert sorted(TEMPLATES.keys() - {node.value for _, node in templates}) == [], (
        "Remove these from brain/core/base/languages/ar.toml."
    )
    assert ARABIC["commands"].keys() == {command.help for command in commands_of(FEATURES)}
    assert sorted(translatable - TEXTS.keys()) == [], "Add these to brain/core/base/languages/ar.toml."
    names = {*calendar.day_abbr, *calendar.day_name, *calendar.month_name[1:]}
    assert TEXTS.keys() - strings <= names <= TEXTS.keys()


def test_a_translation_keeps_what_is_typed_and_reads_from_the_right():
    for english, said in [*TEMPLATES.items(), *TEXTS.items(), *ARABIC["few"].items()]:
        assert sorted(KEPT.findall(said)) == sorted(KEPT.findall(english)), english
        assert not re.search("[\u200b-\u200f\u202a-\u202e\u2060-\u2069]", said), english
        # Apps take a line's direction from its first letter.
        for line in re.sub(r"`.*?`", "", PLACEHOLDER.sub("", said)).splitlines():
            assert not re.match(r"[\W\d]*[A-Za-z]", line), english


def test_english_loads_no_catalogue():
    check = "import sys, bot.server, brain.core.base.phrases as p; p.speak('en'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert "brain.features.language.feature" in loaded
    assert "tomllib" not in loaded


def test_marks_stand_beside_commands_and_paths_and_never_in_them(arabic):
    assert phrase("/grants revoke {id} takes one back.", id=3).endswith(f" {MARK}{SLASH}grants revoke 3")
    assert f" {MARK}{SLASH}hlep." in phrase("There is no /{name}. Did you mean /{nearest}?", name="hlep", nearest="a")
    assert f" {MARK}`/deny AB12`." in phrase("Or send {approve} or {deny}.", approve="a", deny=code("/deny AB12"))
    assert phrase("The whole transcript is in {path}.", path="/a/b/").endswith(f" {MARK}/a/b/{MARK}.")
    assert MARK not in phrase("{said} You can also remove the app at {page}", said="تم.", page="https://a.example/")
    with in_english():
        assert phrase("Running for {time}", time=duration(300)) == "Running for 5 min"


def test_times_and_errors_are_translated_but_no_words_of_the_owner(arabic):
    spans = [translated(duration(seconds)) for seconds in (1, 5, 300, 900, 4 * 86400, 103 * 86400)]
    assert spans == ["1 ثانية", "5 ثوانٍ", "5 دقائق", "15 دقيقة", "4 أيام", "103 أيام"]
    assert translated(show(1798880400, UTC)) == f"يوم السبت {MARK}2027-01-02 09:00"
    unknown = Translatable(
        "{who} does not know the model {model}. Check {settings}.", who="Groq", model="x", settings="MODEL_NAME"
    )
    refusal = Problem(Translatable("{problem} It said: {detail}", problem=unknown, detail="No such model."))
    assert str(refusal) == "Groq does not know the model x. Check MODEL_NAME. It said: No such model."
    said = f"لا يعرف Groq النموذج x. يُرجى التحقق من MODEL_NAME. وكان رده: No such model.{MARK}"
    assert plain(refusal) == plain(pickle.loads(pickle.dumps(refusal))) == said
    assert plain(from_json(json.loads(json.dumps(to_json(str(refusal)))))) == said
    assert plain(Problem("Groq broke off its answer.")) == "Groq broke off its answer."
    assert plain(Problem("mail is down")) == "mail is down"
    assert phrase("Restored: {fact}", fact="5 min") == f"استعدتُ: {MARK}5 min"


def test_a_mask_reaches_the_values_or_drops_them(arabic):
    why = join("; ", [Translatable("fetching from {host}", host="hunter2.example"), "use the network"])
    masked = rewrite(why, lambda text: text.replace("hunter2", "[KEY]"))
    assert masked == "fetching from [KEY].example; use the network"
    assert translated(masked) == f"الجلب من {MARK}[KEY].example; استخدام الشبكة"
    across = rewrite(why, lambda text: text.replace("from hunter2", "from [KEY]"))
    assert across == masked
    assert "hunter2" not in json.dumps(to_json(across))


@given(st.text(st.sampled_from("ab /{}*`;,\n\u200e\u202eع"), min_size=1, max_size=20))
def test_an_arabic_card_shows_the_same_call_and_hides_nothing(path):
    need = Need(Effect.OUTWARD, Translatable("read {path}, which is outside the workspace", path=path))
    english = cards.text([cards.item("file_read", {"path": path}, [need], Verdict(unmet=(need,)))])
    phrases.speak("ar")
    try:
        said = cards.text([cards.item("file_read", {"path": path}, [need], Verdict(unmet=(need,)))])
        assert translated(need.why).startswith("قراءة ")
    finally:
        phrases.speak("en")
    assert said.split("\n\n", 1)[1] == english.split("\n\n", 1)[1]
    assert said.count("⟨U+") == english.count("⟨U+")


def test_labels_and_plain_answers_choose(arabic):
    labels = [phrase("Allow once"), phrase("Always allow"), phrase("Deny")]
    options = [Option(label, value) for label, value in zip(labels, ("yes", "always", "no"), strict=True)]
    typed = {"موافقة لمرة واحدة": "yes", "نعم": "yes", "موافقة دائمة.": "always", "دائمًا": "always", "٣": "no"}
    assert {text: choose(text, options).value for text in typed} == typed
    assert choose("نعم؟", options) is None
    more = Option(phrase("Allow {more} more today", more="$5"), "yes")
    assert choose("زيادة $5 اليوم", [more, options[2]]) is more


def test_a_language_is_named_in_many_ways():
    assert {language_code(text) for text in ("AR", "Arabic", "ar_SA.UTF-8", "ar-EG", "العربية")} == {"ar"}
    with pytest.raises(ValueError, match=r"en \(English\) or ar"):
        language_code("fr")
