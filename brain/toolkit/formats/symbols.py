"""Fonts that draw a sign in a letter's place: in Symbol, "m" shows as "µ"."""

UNKNOWN = "[symbol]"
_SYMBOL = dict(
    enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼", 0x20)
)
_SYMBOL |= enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪", 0xA0)
_SYMBOL |= enumerate("⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭", 0xF1)
_WINGDINGS = dict(zip(b' "(*JKLlmnopqrv\x9f\xa1\xa7\xa8\xab\xd8', " ✂☎✉☺😐☹●○■☐☐☐☐❖•○▪☐★➢", strict=True))
_WINGDINGS |= zip(b"x\xdf\xe0\xe1\xe2\xe7\xe8\xef\xf0\xf3\xfb\xfc\xfd\xfe", "☒←→↑↓←→⇦⇨⇔✗✓☒☒", strict=True)
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☒☒☒☐", strict=True)),
    "wingdings 3": {0x20: " "},
    "webdings": dict(zip(b" acr", " ✓☐✗", strict=True)),
}


def is_symbolic(font: str) -> bool:
    return font.lower() in _FONTS


def as_shown(text: str, font: str) -> str:
    """Office stores such a sign as the letter, or as its code plus F000."""
    if (signs := _FONTS.get(font.lower())) is None:
        return text
    codes = ((letter, ord(letter) - (0xF000 if "\uf000" <= letter <= "\uf0ff" else 0)) for letter in text)
    return "".join(signs.get(code, UNKNOWN) if 0x20 <= code <= 0xFF else letter for letter, code in codes)
