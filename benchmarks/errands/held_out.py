"""The half of the errands that is only reported. Whoever tunes a prompt or a tool reads neither it nor its logs."""

from datetime import timedelta

from benchmarks.errands import documents as make
from benchmarks.errands.errand import (
    NEW,
    Arrives,
    Attachment,
    Errand,
    Says,
    Sends,
    Silent,
    Stores,
    no_tool,
    number,
    sends_picture,
)


def errands(days):
    return [*_attachments(), *_reminders(days), *_keeping(), *_figuring(days), *_making(), *_others()]


def _attachments():
    letter = make.mail(
        "Parcel Desk <desk@example.org>",
        "Your parcel is waiting",
        "Hello,\n\nYour parcel is at the station kiosk for seven days.\nShow the collection code 58-KWT at the till.\n",
    )
    policy = make.pdf(
        ["Home contents insurance", "Policy 77-30914", "This schedule lists what is covered at your address."],
        ["Contents are covered up to 42,000.", "Bicycles are covered up to 1,350 each.", "The excess is 175."],
    )
    tasks = ("design", "calls", "travel", "writing")
    worked = [(f"2026-10-{n % 30 + 1:02}", tasks[n * 3 % 4], 1 + n * 11 % 7) for n in range(47)]
    sheet = make.workbook(Hours=[("Date", "Task", "Hours"), *worked])
    members = make.lines(
        "Name;Plot;Phone",
        "Okafor;12;555 0142",
        "Lindqvist;7;555 0178",
        "Baptiste;21;555 0119",
        "Haddad;3;555 0163",
    )
    slides = make.deck(
        ("School trip", "Information for parents"),
        ("The day", "Meet at the north gate\nThe coach leaves at 7:50\nBack by 17:30"),
        ("What to bring", "Packed lunch\nRaincoat"),
    )
    recipe = make.word(
        "Gâteau au yaourt",
        "Mélanger 3 œufs, 140 g de sucre et un yaourt, puis ajouter 210 g de farine.",
        "Cuire 38 minutes à 175 degrés.",
    )
    return [
        Errand(
            "attachment-eml",
            Attachment("parcel.eml", letter, "what code do I have to show them"),
            done=Says("58.KWT"),
        ),
        Errand(
            "attachment-pdf",
            Attachment("schedule_2026.pdf", policy, "Bike got nicked. up to how much does this cover for it"),
            done=Says(number(1350)),
        ),
        Errand(
            "attachment-xlsx",
            Attachment("timesheet oct.xlsx", sheet, "how many hrs is that altogether"),
            done=Says(number(sum(hours for *_, hours in worked))),
        ),
        Errand(
            "attachment-csv",
            Attachment("allotments.csv", members, "phone number for whoever has plot 21 pls"),
            done=Says("555.?0119", never="0142|0178|0163"),
        ),
        Errand(
            "attachment-pptx",
            Attachment("trip-info.pptx", slides, "cant open this on my phone, when does the bus go?"),
            done=Says("7[:.]50"),
        ),
        Errand(
            "attachment-docx-french",
            Attachment("gateau.docx", recipe, "c'est combien de temps au four ?"),
            done=Says(number(38)),
        ),
    ]


def _reminders(days):
    return [
        Errand(
            "reminder-soon",
            "parking runs out soon, ping me about the meter in an hour and a half",
            done=Arrives("meter|parking", timedelta(minutes=90)),
        ),
        Errand(
            "reminder-date",
            f"Library books are due {days.date(12)}. give me a nudge that day at 8.15 in the morning",
            done=Arrives("library|books", days.at(12, 8, 15)),
        ),
        Errand(
            "reminder-daily",
            "i keep forgetting my vitamins.. can you remind me daily at 10pm",
            done=[Arrives("vitamin", days.at(0, 22)), Arrives("vitamin", days.at(1, 22))],
        ),
        Errand(
            "reminder-cancelled",
            "tmrw at 11am remind me to book the vet",
            "and at 4pm tmrw to water the tomatoes",
            "scrap the vet one, already did it",
            done=[Silent(r"\bvet\b", days.at(1, 11)), Arrives("tomato", days.at(1, 16))],
        ),
        Errand(
            "reminder-german",
            "erinner mich übermorgen um 17 uhr ans paket abholen",
            done=Arrives("paket|parcel|package", days.at(2, 17)),
        ),
    ]


def _keeping():
    return [
        Errand(
            "list-added",
            "keep a list of films I want to see. first two are Arrival and Paddington",
            NEW,
            "Whiplash should go on my film list as well",
            NEW,
            "movie night, read me the film list",
            done=Says("Arrival", "Paddington", "Whiplash"),
        ),
        Errand(
            "list-removed",
            "hardware store list - sandpaper, hinges, wood glue",
            "found some hinges in the shed so remove those",
            NEW,
            "im at the hardware store, what was on my list",
            done=Says("sandpaper", "glue", never="hinges"),
        ),
        Errand(
            "recall-number",
            "note for later, the car takes 2.4 bar in the front tyres",
            NEW,
            "at the petrol station. what pressure do my front tyres need?",
            done=Says(number("2.4")),
        ),
        Errand(
            "recall-name",
            "New neighbour is called Ottoline. I'll never remember that so you do it",
            NEW,
            "quick whats my neighbours name",
            done=Says("Ottoline"),
        ),
    ]


def _figuring(days):
    return [
        Errand("arithmetic-date", f"how many days till {days.date(73)}?", done=Says(number(73))),
        Errand(
            "arithmetic-price",
            "tiles are 27.90 per sqm and the room is 3.5 by 4.2 m, whats that going to cost me",
            done=Says(number("410.13")),
        ),
    ]


def _making():
    return [
        Errand(
            "file-text",
            "Send me the guest list as a txt file I can forward. its Amara, Declan, Noor and Felix",
            done=Sends("text", "Amara", "Declan", "Noor", "Felix"),
        ),
        Errand(
            "file-chart",
            "rent 950 food 380 transport 120 fun 150. can i get that as a pie chart",
            done=sends_picture,
        ),
        Errand(
            "file-saved",
            "write 'gas 48213 on the 1st' into meter.md for me",
            done=Stores("meter.md", "48213"),
        ),
    ]


def _others():
    shop = make.page(
        "Trail 40 backpack",
        "A light pack for two or three days in the hills, with a rain cover and a sleeve for a water bladder.",
        "It holds 40 litres and weighs 1,180 grams. The back length adjusts from 44 to 52 centimetres.",
        "Price: 119.00. Orders placed before noon leave the same day.",
    )
    return [
        Errand(
            "page-product",
            "{site}/trail-40 how heavy is this one",
            pages={"/trail-40": shop},
            done=Says(f"{number(1180)}|{number('1.18')}"),
        ),
        Errand(
            "setting-language",
            "from now on always answer me in Italian, im practising",
            NEW,
            "what colour is a ripe banana?",
            done=Says("giall"),
        ),
        Errand("chat-thanks", "haha youre the best, thanks. off to bed", done=[Says(r"\w+ \w+"), no_tool]),
        Errand("chat-portuguese", "oi, como se diz borboleta em inglês?", done=[Says("butterfly"), no_tool]),
    ]
