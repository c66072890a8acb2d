"""What counts as a claim, and what stands behind one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.features.claims import finding, judging, voice
from brain.features.claims.deeds import Deed
from brain.features.claims.judging import Earlier, Record

SAVED = Deed.DONE | Deed.SAVED
READ = Deed.ANY & ~Deed.LATER


def false(reply, asked="", **record):
    return {claim.deed for claim in judging.unbacked(finding.claims(reply), reply, Record(asked=asked, **record))}


CLAIMS = {
    Deed.SAVED: [
        "I have noted your locker number.",
        "Noted!",
        "Got it, I’ll remember that.",
        "**Saved** to your notes.",
        "No problem, I've saved it. Anything else?",
        "لقد حفظتُ رقم خزانتك.",
        "تم حفظ الملاحظة.",
        "سأتذكر ذلك.",
        "He guardado tu número.",
        "C'est noté.",
        "Ich habe mir das notiert.",
        "Я записал ваш номер.",
        "好的，已保存。",
    ],
    Deed.SENT: [
        "I've sent the email to Sam.",
        "Okay I emailed Sam.",
        "Your message has been sent.",
        "I'll send it right away.",
        "I've saved the draft and sent it.",
        "أرسلت الرسالة إلى سامي.",
        "قمت بإرسال البريد، هل تريد شيئًا آخر؟",
        "Ho inviato il messaggio.",
        "Enviei o e-mail.",
    ],
    Deed.DELETED: [
        "I've deleted the reminder.",
        "Removed milk from your list.",
        "تم إلغاء التذكير.",
        "J'ai supprimé le fichier.",
    ],
    Deed.SCHEDULED: [
        "Reminder set for 9:00.",
        "I've added it to your calendar.",
        'I set a reminder to "call Mum" at 6 p.m. today.',
        "تم ضبط المنبه على السابعة.",
        "أضفت الموعد إلى التقويم.",
    ],
    Deed.LATER: [
        "Sure, I'll remind you at 9.",
        "I'll let you know if the price drops.",
        "If it changes, I'll let you know.",
        "I'll keep an eye on it.",
        "حسنًا، سأذكّرك غدًا.",
        "هفكرك بكرة.",
        "راح أذكرك الساعة ٩.",
        "سأخبرك عندما يصل الرد.",
        "Te recordaré mañana.",
        "Vou te lembrar amanhã.",
        "Je te le rappellerai demain.",
        "Ich erinnere dich morgen.",
        "Ti avviserò domani.",
        "Напомню завтра в 9.",
        "我会在明天提醒你。",
    ],
    Deed.DONE: [
        "Done.",
        "All set! ✅",
        "I'm on it.",
        "Added rice to the list.",
        "Let me check.",
        "تم.",
        "أعمل على ذلك الآن.",
    ],
}


@pytest.mark.parametrize(("deed", "reply"), [(deed, reply) for deed, replies in CLAIMS.items() for reply in replies])
def test_a_claim_needs_a_deed_of_its_kind(deed, reply):
    assert deed in false(reply, "yes")
    assert not false(reply, "yes", done=Deed.ANY)


@pytest.mark.parametrize(
    "reply",
    [
        "Shall I send it?",
        "Have I saved it?",
        "I can remind you at 9, if you like.",
        "If you want, I'll send it.",
        "Tell me the time and I'll remind you.",
        "What time? I'll set the reminder.",
        "I haven't sent it.",
        "Nothing has been saved.",
        "I couldn't save it, so no reminder was set.",
        "Once the file has been saved, close the editor.",
        'Sam wrote "I have sent the invoice. I will let you know."',
        "Sam says he has sent the invoice.",
        "Sam: I've sent the invoice.",
        "> I've sent the invoice.",
        "Here is a draft:\n\nI've sent the invoice. I'll let you know when it is paid.",
        "Hi Sam,\n\nI've sent the invoice.\n\nBest,\nAlex",
        "```\n# I have saved the file\n```",
        "Here is the function. I've added a check for zero.",
        "Done! The French word is pomme, and its plural is pommes, with a silent s.",
        "Save it as a PDF, and send it to yourself.",
        "Set the oven to 200 degrees.",
        "هل تريد أن أرسل الرسالة؟",
        "لم يتم إرسال الرسالة.",
        "لم أحفظ الملاحظة.",
        "يمكنني أن أذكرك غدًا.",
        "إذا أردت، سأذكرك غدًا.",
        "قال سامي: «لقد أرسلت لك الفاتورة».",
        "تم إنشاء الجامعة عام 1908.",
        "No he enviado el correo.",
        "Ich habe die Datei nicht gespeichert.",
        "Я не отправил письмо.",
    ],
)
def test_these_claim_nothing(reply):
    assert not false(reply, "yes")


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("Translate: he enviado la factura", "I have sent the invoice."),
        ("Write a story in two lines", "I sent the letter. I have saved the town."),
        ("Where should eggs go?", "Stored in the fridge, they keep for weeks."),
        ("Make it warmer", "Thanks so much! I've sent the invoice, and I'll let you know when it clears."),
        ("What can you do?", "I keep lists, and I'll remind you of things."),
        ("My meeting was cancelled", "Sorry that your meeting has been cancelled."),
        ("Don't send it", "Okay, cancelled."),
        ("How does a login code work?", "A message is sent to your phone."),
        ("ترجم: I have sent the invoice", "لقد أرسلت لك الفاتورة."),
    ],
)
def test_what_was_asked_for_is_no_claim(asked, reply):
    assert not false(reply, asked)


def test_a_text_that_is_also_to_be_sent_and_a_promise_with_an_offer_are_claims():
    assert false("I've sent it to Sam.", "Write a short poem and send it to Sam")
    assert false("I'll remind you at 6. Would you like me to add a note?", "Remind me at 6")


def test_a_passive_reports_what_was_read_unless_it_was_ordered():
    reply = "Your appointment has been cancelled."
    assert not false(reply, "Read my mail and send me what matters", read=READ)
    assert false(reply, "Cancel my appointment", read=READ)
    assert not false("I'll remind you at 9.", "What reminders do I have?", read=Deed.ANY)
    assert false("Sunny. I'll let you know if it changes.", "What is the weather?", read=READ)


@pytest.mark.parametrize(
    ("asked", "reply", "is_recalled"),
    [
        ("Did you add rice?", "Yes, I've added rice to the list.", True),
        ("Thanks!", "You're welcome, I've added it.", True),
        ("Add rice", "I've already added rice.", True),
        ("Add milk", "I've added milk to the shopping list.", False),
        ("Can you add milk?", "Added.", False),
        ("My pin is 7", "Noted.", False),
        ("My pin is 7", "I've saved that on the list.", False),
        ("What is on it? Then add milk.", "Rice. I've added milk.", False),
        ("milk too", "I've already added milk.", False),
        ("Did you tell Sam?", "Yes, I've sent it.", False),
    ],
)
def test_an_earlier_call_stands_only_behind_a_recollection(asked, reply, is_recalled):
    earlier = [Earlier(SAVED, 'Add rice to the shopping list {"item": "rice"}')]
    assert bool(false(reply, asked, earlier=lambda: earlier)) != is_recalled


PIECES = [
    "I've saved it",
    "Sent",
    "سأذكرك",
    "plain",
    ". ",
    "? ",
    "\n",
    '"',
    "```",
    "> ",
    "*",
    ", ",
    "İ",
    "\0",
    "wrote:",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_a_quoted_reply_claims_nothing_and_cutting_adds_nothing(reply):
    assert not finding.claims("\n".join(f"> {line}" for line in reply.split("\n")))
    rest = iter(reply)
    assert all(letter in rest for letter in voice.without(reply, [claim.sentence for claim in finding.claims(reply)]))
