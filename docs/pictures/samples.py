"""Makes an invoice, a report, a budget and a deck in English and Arabic, each in one call, and pictures them.

python docs/pictures/samples.py [FOLDER] writes design.png here, and keeps the files in FOLDER. It needs LibreOffice.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image, ImageOps

from brain.core.base.home import Home
from brain.core.base.paths import Paths
from brain.toolkit.formats.design.themes import Look
from skills.documents import work
from skills.documents.specs import Invoice, Item, Terms
from skills.presentations import work as decks
from skills.presentations.slides import Slide
from skills.spreadsheets.specs import Sheet
from skills.spreadsheets.writing import write

HERE = Path(__file__).parent
WIDTH, HEIGHT, GAP = 1496, 420, 12


def make(language, folder):
    """The four files as PDFs."""
    calls = json.loads((HERE / "samples" / f"{language}.json").read_text("utf-8"))
    paths, theme, bill = Paths(Home(folder)), calls["theme"], calls["invoice"]
    invoice, report, budget, deck = (folder / f"{name}-{language}" for name in ("invoice", "report", "budget", "deck"))
    bill |= {"items": [Item(**item) for item in bill["items"]], "terms": Terms(**bill["terms"])}
    text = (HERE / "samples" / f"{language}.txt").read_text("utf-8")
    for form in ("pdf", "docx", "html"):
        work.invoice(paths, (invoice.with_suffix(f".{form}"), form), Invoice(**bill), Look(theme, "invoice"))
        work.create(paths, (report.with_suffix(f".{form}"), form), text, Look(theme, "report"))
    write(budget.with_suffix(".xlsx"), None, [Sheet(**calls["budget"])], theme)
    decks.create(paths, deck.with_suffix(".pptx"), [Slide(**slide) for slide in calls["deck"]], theme)
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "pdf"]
    files = [budget.with_suffix(".xlsx"), deck.with_suffix(".pptx")]
    subprocess.run([*office, "--outdir", folder, *files], check=True, capture_output=True)
    return [pypdfium2.PdfDocument(stem.with_suffix(".pdf")) for stem in (invoice, report, budget, deck)]


def picture(page, height):
    drawn = page.render(scale=3 * height / page.get_height()).to_pil()
    return ImageOps.contain(drawn, (3 * height, height), Image.Resampling.LANCZOS)


def main(folder):
    sheet = Image.new("RGB", (WIDTH, 2 * HEIGHT + 3 * GAP), "#DDE1E6")
    for row, language in enumerate(("en", "ar")):
        invoice, report, budget, deck = make(language, folder)
        x, y = GAP, GAP + row * (HEIGHT + GAP)
        for page in (invoice[0], report[0], report[1], budget[0]):
            sheet.paste(drawn := picture(page, HEIGHT), (x, y))
            x += drawn.width + GAP
        for index in range(3):
            sheet.paste(drawn := picture(deck[index], (HEIGHT - 2 * GAP) // 3), (x, y + index * (drawn.height + GAP)))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / "design.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
