"""Reads made-up scans with Wolfeel and with Tesseract: python -m benchmarks.ocr [SEED]

It needs Debian's tesseract-ocr. Each is timed in CPU seconds on one thread, which is where Tesseract spends least.
Tesseract is handed the picture, and Wolfeel the PDF that holds it. "First page" includes loading the models.
"""

import io
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jiwer
import numpy as np
import PIL.Image
import PIL.ImageFilter
import pypdfium2
import typst

from benchmarks.harness import print_table

# Dots an inch, degrees of slant, blur in pixels, and noise in levels of grey.
SCANS = {"clean": (300, 0.3, 0.6, 3), "office": (200, -1.2, 0.7, 10), "poor": (150, 2.0, 0.8, 18)}
ONE_PAGE = (
    "import sys, pypdfium2, skills.pdf.scans as scans; "
    "scans.recognise_page(pypdfium2.PdfDocument(sys.argv[1]), 1, whole=True)"
)


def pages(chance):
    """Typst's source for each kind, from the manual's words."""
    manual = " ".join(path.read_text() for path in sorted(Path(__file__).parents[1].glob("docs/**/*.md")))
    sentences = re.findall(r"(?<=\. )[A-Z][a-z][A-Za-z0-9 ,]{30,}\.", " ".join(manual.split()))
    words = re.findall(r"\b[a-z]{4,}\b", " ".join(sentences))

    def prose(count):
        return "\n\n".join(" ".join(chance.sample(sentences, 5)) for _ in range(count))

    def row():
        what = " ".join(chance.sample(words, 2)).capitalize()
        amounts = (f"{chance.uniform(1, 9000):,.2f}" for _ in range(2))
        return f"[2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}],[{what}],[{'],['.join(amounts)}],"

    table = f"#table(columns: (1fr, 2fr, 1fr, 1fr), stroke: none, {''.join(row() for _ in range(28))})"
    return {
        "letter": f"#set text(12pt)\n{prose(4)}",
        "full page": f"#set text(10.5pt)\n{prose(9)}",
        "statement": f'#set text(9pt, font: "DejaVu Sans Mono")\n{table}',
    }


def scanned(source, scan, seed):
    """The picture, and its words."""
    dots, slant, blur, noise = scan
    fonts = typst.Fonts(include_system_fonts=False)
    page = pypdfium2.PdfDocument(typst.compile(f"#set text(hyphenate: false)\n{source}".encode(), font_paths=fonts))[0]
    image = page.render(scale=dots / 72).to_pil().convert("L").rotate(slant, PIL.Image.BICUBIC, fillcolor=255)
    grey = np.asarray(image.filter(PIL.ImageFilter.GaussianBlur(blur))) * 0.85 + 20
    grey = grey + np.random.default_rng(seed).normal(0, noise, grey.shape)
    PIL.Image.fromarray(grey.clip(0, 255).astype("uint8")).save(stored := io.BytesIO(), "jpeg", quality=75)
    return PIL.Image.open(stored), page.get_textpage().get_text_range()


def child(*argv):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    env = os.environ | {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.run(argv, capture_output=True, text=True, check=True, env=env).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def errors(truth, text):
    found = jiwer.process_words(" ".join(truth.split()), " ".join(text.split()) or "-")
    return found.substitutions + found.deletions + found.insertions


def main():
    from brain.toolkit.formats.ocr import recognise
    from skills.pdf.scans import recognise_page

    seed, table = int(sys.argv[1]) if sys.argv[1:] else 1, {}
    with tempfile.TemporaryDirectory() as folder:
        picture, pdf = Path(folder, "page.png"), Path(folder, "page.pdf")
        recognise(scanned("Loads the models", SCANS["poor"], seed)[0])
        for kind, source in pages(random.Random(seed)).items():
            for quality, scan in SCANS.items():
                image, truth = scanned(source, scan, seed)
                image.save(picture, dpi=(scan[0], scan[0]), compress_level=1)
                image.save(pdf, resolution=scan[0], quality=95)
                # Left to find the layout, Tesseract reads a table by columns, and each word would count as wrong.
                theirs, their_time = child("tesseract", picture, "-", "--psm", "6" if kind == "statement" else "3")
                start = time.process_time()
                ours = recognise_page(pypdfium2.PdfDocument(pdf), 1, whole=True)
                table[f"{kind}, {quality}"] = {
                    "words": len(truth.split()),
                    "Wolfeel, s": time.process_time() - start,
                    "first page, s": child(sys.executable, "-c", ONE_PAGE, pdf)[1],
                    "Tesseract, s": their_time,
                    "Wolfeel's errors": errors(truth, ours),
                    "Tesseract's errors": errors(truth, theirs),
                }
    table["all"] = {name: sum(row[name] for row in table.values()) for name in next(iter(table.values()))}
    print_table({name: {page: table[page][name] for page in table} for name in table["all"]})


if __name__ == "__main__":
    main()
