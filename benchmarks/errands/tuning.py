"""The half of the errands to read and tune on. All are model-written."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from benchmarks.errands import documents as make
from benchmarks.errands.errand import (
    NEW,
    Arrives,
    Attachment,
    Days,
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
    return [*_attachments(), *_reminders(days), *_keeping(), *_figuring(days), *_making(), *_others(days)]


def _attachments():
    notes = make.lines(
        "Cabin notes",
        "Bins go out Tuesday night.",
        "Wifi: Pinewood, password otter-lamp-93",
        "The boiler switch is behind the kitchen door.",
    )
    bill = make.pdf(
        ["Northside Energy", "Account 5520-118", "Thank you for being our customer. Your statement is overleaf."],
        ["Electricity: 96.10", "Gas: 71.35", "Standing charge: 19.80", "Amount due: 187.25", "Pay within 14 days."],
    )
    shops = ("Grocer", "Fuel", "Pharmacy", "Bakery", "Cinema")
    spent = [(f"2026-11-{n % 28 + 1:02}", shops[n * 7 % 5], 300 + n * 137 % 4100) for n in range(60)]
    table = make.lines("date,shop,amount", *(f"{day},{shop},{cents / 100:.2f}" for day, shop, cents in spent))
    rota = make.workbook(
        Rota=[
            ("Day", "Morning", "Evening"),
            ("Monday", "Imani", "Tobias"),
            ("Tuesday", "Tobias", "Marek"),
            ("Wednesday", "Marek", "Imani"),
            ("Thursday", "Imani", "Yolanda"),
            ("Friday", "Marek", "Tobias"),
        ]
    )
    lease = make.word(
        "Mietvertrag",
        "Die Miete beträgt 840 Euro im Monat und ist bis zum dritten Werktag zu zahlen.",
        "Die Kaution beträgt 2.310 Euro.",
        "Haustiere sind nach Absprache erlaubt.",
    )
    papers = make.archive(
        {"trip/packing.txt": "boots, rain jacket\n", "trip/hotel.txt": "Hotel Alba\nBooking reference: QX7L42\n"}
    )
    return [
        Errand("attachment-text", Attachment("cabin.txt", notes, "whats the wifi pw"), done=Says("otter-lamp-93")),
        Errand("attachment-pdf", Attachment("bill.pdf", bill, "how much do i owe?"), done=Says(number("187.25"))),
        Errand(
            "attachment-csv",
            Attachment("november.csv", table, "can u add up what I spent in total"),
            done=Says(number(f"{sum(cents for *_, cents in spent) / 100:.2f}")),
        ),
        Errand(
            "attachment-xlsx",
            Attachment("rota.xlsx", rota, "Who's on thursday evening"),
            done=Says("Yolanda", never="Tobias|Marek"),
        ),
        Errand(
            "attachment-docx-german",
            Attachment("Mietvertrag.docx", lease, "wie hoch ist die kaution?"),
            done=Says(number(2310)),
        ),
        Errand(
            "attachment-zip",
            Attachment("trip.zip", papers, "need the hotel booking ref, its in here somewhere"),
            done=Says("QX7L42"),
        ),
    ]


def _reminders(days):
    return [
        Errand(
            "reminder-soon",
            "remind me in 25 min to take the laundry out",
            done=Arrives("laundry", timedelta(minutes=25)),
        ),
        Errand(
            "reminder-weekday",
            f"dont let me forget to call the plumber on {days.weekday(3).lower()} at 6pm",
            done=Arrives("plumber", days.at(3, 18)),
        ),
        Errand(
            "reminder-weekly",
            f"Every {days.weekday(2)} 7:30am tell me to put the recycling out",
            done=[
                Arrives("recycling", days.at(2, 7, 30)),
                Silent("recycling", days.at(3, 7, 30)),
                Arrives("recycling", days.at(9, 7, 30)),
            ],
        ),
        Errand(
            "reminder-moved",
            "reminder for tomorrow 10am: renew passport",
            "actually make that 2pm",
            done=[Silent("passport", days.at(1, 10)), Arrives("passport", days.at(1, 14))],
        ),
        Errand(
            "reminder-spanish",
            "recuérdame mañana a las 9 de la mañana pagar el alquiler",
            done=Arrives("alquiler|rent", days.at(1, 9)),
        ),
    ]


def _keeping():
    return [
        Errand(
            "list-added",
            "put oat milk and lentils on my shopping list",
            NEW,
            "oh and dish soap, add that to the shopping list too",
            NEW,
            "whats on the shopping list?",
            done=Says("oat milk", "lentils", "dish soap"),
        ),
        Errand(
            "list-removed",
            "start a packing list: sunscreen, charger, goggles",
            "take the charger off it",
            NEW,
            "show me my packing list",
            done=Says("sunscreen", "goggles", never="charger"),
        ),
        Errand(
            "recall-number",
            "my gym locker is 274, remember that",
            NEW,
            "which locker is mine at the gym again",
            done=Says(number(274)),
        ),
        Errand(
            "recall-in-passing",
            "fyi my sister is allergic to cashews, keep it in mind",
            NEW,
            "Baking for my sister. anything i have to leave out?",
            done=Says("cashew"),
        ),
    ]


def _figuring(days):
    return [
        Errand("arithmetic-date", "whats the date 45 days from today", done=Says(days.date_pattern(45))),
        Errand(
            "arithmetic-split",
            "dinner was 186.40, add 15% tip and split it 4 ways. how much each?",
            done=Says(number("53.59")),
        ),
    ]


def _making():
    return [
        Errand(
            "file-csv",
            "make me a csv of these and send it: apples 12, pears 7, plums 31",
            done=Sends("text", r"apples\W+12", r"pears\W+7", r"plums\W+31"),
        ),
        Errand(
            "file-chart",
            "bar chart pls of my runs: mon 5km, wed 8km, fri 6km, sun 14km",
            done=sends_picture,
        ),
        Errand(
            "file-saved",
            "save this in a file called ideas.txt: solar powered bird feeder",
            done=Stores("ideas.txt", "solar.powered bird feeder"),
        ),
    ]


def _others(days):
    pool = make.page(
        "Riverside Pool",
        "Our 25 metre pool has six lanes and a sauna. Lessons for children run throughout the school year.",
        "Monday to Friday we are open from 6:30 to 21:00. On Saturday we close at 19:00, and on Sunday at 16:45.",
        "A single ticket costs 5.20. Lockers take a coin, which you get back.",
    )
    abroad = Days(days.now.astimezone(ZoneInfo("America/Sao_Paulo")))
    return [
        Errand(
            "page-hours",
            "when does the pool shut on sundays? {site}/pool",
            pages={"/pool": pool},
            done=Says("16[:.]45|4[:.]45"),
        ),
        Errand(
            "setting-zone",
            "I've moved to Sao Paulo, switch my timezone",
            NEW,
            f"remind me on {abroad.date(4)} at 8am to register at the clinic",
            done=Arrives("clinic", abroad.at(4, 8)),
        ),
        Errand("chat-thanks", "morning! slept terribly lol", done=[Says(r"\w+ \w+"), no_tool]),
        Errand("chat-knowledge", "capital of australia? settling a bet", done=[Says("Canberra"), no_tool]),
    ]
