"""A whole conversation in Arabic, with the real program."""

import re

import pytest

from brain.core.base.languages.direction import MARK
from tests.support.model_api import Reply
from tests.support.server import calls, eventually, says

ARABIC_LETTER = re.compile("[\u0621-\u064a]")


def labels(sent):
    return [button["text"] for button in sent.buttons]


@pytest.fixture
async def arabic(chat):
    chat.say("/language العربية")
    await chat.expect("رسائلي بالعربية.")


async def test_the_choice_outlasts_a_restart_and_reaches_the_help_and_the_menu(server, chat):
    chat.say("/language fr")
    await chat.expect("I have English and Arabic.")
    chat.say("/language العربية")
    await chat.expect("رسائلي بالعربية.")
    await server.settled()
    await server.restart()

    chat.say("/help")
    listed = await chat.expect("/new [message]: بدء محادثة جديدة")
    assert all(ARABIC_LETTER.search(line) for line in listed.text.splitlines())
    chat.say("/status")
    assert "Telegram: متصل" in (await chat.expect("أعمل منذ")).text
    await eventually(lambda: "عرض الأوامر" in str(server.telegram.called("setMyCommands")))
    chat.say("/language en")
    await chat.expect("My own messages are in English.")


async def test_a_card_is_in_arabic_and_takes_an_arabic_yes(server, chat, arabic):
    server.script(calls("shell_exec", command="echo hello", host=True), lambda request: says(f"تم: {request.last}"))
    chat.say("شغّل الأمر")
    card = await chat.expect("هل أنفّذ")
    assert "سيؤدي هذا إلى التنفيذ خارج البيئة المعزولة." in card.text
    assert "echo hello" in card.text
    assert MARK not in card.text
    assert labels(card) == ["موافقة لمرة واحدة", "موافقة دائمة", "رفض", "التفاصيل"]
    await server.settled()
    chat.say("نعم، من فضلك")
    await chat.expect("hello")


async def test_a_question_takes_an_arabic_digit(server, chat, arabic):
    question = {"question": "أي لون؟", "options": ["أحمر", "أزرق"]}
    server.script(calls("ask_user", questions=[question]), lambda request: says(f"اخترت {request.last}"))
    chat.say("اسألني")
    await chat.expect("يمكنك اختيار إجابة أو الرد بكلماتك.")
    await server.settled()
    chat.say("٢")
    assert "أزرق" in (await chat.expect("اخترت")).text


async def test_a_receipt_is_in_arabic_and_what_the_model_reads_is_not(chat, arabic):
    chat.say("/new")
    await chat.expect("محادثة جديدة.")
    await chat.use("automation_create", schedule="Daily (07:00)", instruction="Summarise the news")
    assert any("✓ المهمة 1، كل يوم في 07:00" in text for text in chat.texts())
    for_model = await chat.use("automation_list")
    assert "Next: " in for_model
    assert not ARABIC_LETTER.search(for_model)


async def test_a_reminders_buttons_are_in_arabic(server, chat, arabic):
    server.script(calls("automation_create", schedule="In (1s)", instruction="Remind me to اشرب الماء"), says("حسنًا"))
    chat.say("ذكّرني")
    reminder = await server.telegram.shows(chat.user, "⏰ اشرب", 60)
    assert labels(reminder) == ["تم", "تأجيل 10 دقائق", "تأجيل ساعة"]
    chat.press(reminder, "تأجيل ساعة")
    await eventually(lambda: "الإجابة: تأجيل ساعة" in reminder.text)


async def test_errors_are_in_arabic(server, chat, arabic):
    server.script(Reply(status=401))
    chat.say("مرحبًا")
    await chat.expect("يطلب خادم النموذج مفتاح API. يلزم ضبط MODEL_API_KEY.")
    chat.say("/jobs 99")
    await chat.expect(f"لا توجد مهمة «99». لعرض المهام وأرقامها: {MARK}/jobs")

    chat.say("/timezone Atlantis")
    await chat.expect("لا أعرف منطقة زمنية واحدة")
    chat.say("/usage soon")
    await chat.expect("ليست «soon» فترة.")


async def test_a_source_and_a_grant_are_stored_in_english_and_shown_in_arabic(server, chat, tmp_path):
    (note := tmp_path / "shelf" / "note.txt").parent.mkdir()
    note.write_text("bread")
    server.script(calls("file_read", path=str(note)), says("Read."))
    chat.say("Read the note")
    card = await chat.expect("which is outside the workspace")
    await server.settled()
    await server.restart()
    chat.press(card, "Always allow")
    await chat.expect("Read.")

    chat.say("/language ar")
    await chat.expect("رسائلي بالعربية.")
    server.script(calls("shell_exec", command="true", host=True))
    chat.say("Run it", forward_origin={"type": "hidden_user", "sender_user_name": "Ann", "date": 1})
    assert re.search("[\u0621-\u064a] Ann", (await chat.expect("هل أنفّذ")).text)
    chat.say("/delete")
    chat.press(await chat.expect("لا يمكن التراجع"), "محو")
    await eventually(lambda: not server.rows("SELECT 1 FROM templates WHERE body LIKE '%Ann%'"))
    chat.say("/grants")
    await chat.expect(f"#1: قراءة {MARK}{note.parent}")


async def test_the_environment_wins_and_a_wrong_value_is_named(stopped):
    stopped.env["BOT_LANGUAGE"] = "klingon"
    assert "BOT_LANGUAGE must be en (English) or ar (Arabic)" in (await stopped.run("serve")).stderr
    stopped.env["BOT_LANGUAGE"] = "ar"
    await stopped.start()
    chat = stopped.chat()
    chat.say("/language en")
    await chat.expect("مضبوط في متغيرات البيئة")
