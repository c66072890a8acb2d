"""The spaces between styled runs in an xlsx file, which the library would leave out in silence."""

import io
import re
import zipfile

_SPACED_RUN = re.compile(rb"<t>(?=(?:\s[^<]*|[^<]*\s)</t>\s*</r>)")


def _holds_text(name: str) -> bool:
    return name.endswith(".xml") and ("worksheets/" in name or "sharedStrings" in name)


def loses_spaces(archive: zipfile.ZipFile) -> bool:
    """The library keeps a run's outer spaces only if the run asks for that, and some programs ask once for all."""
    for name in filter(_holds_text, archive.namelist()):
        with archive.open(name) as part:
            xml = part.read(2**20)
            if re.search(rb"<(?:worksheet|sst)\b[^>]*xml:space", xml[:4096]):
                xml += part.read()
        if b"</r>" in xml and _SPACED_RUN.search(xml):
            return True
    return False


def with_spaces(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(made := io.BytesIO(), "w") as new:
        for name in dict.fromkeys(old.namelist()):
            part = _SPACED_RUN.sub(b'<t xml:space="preserve">', old.read(name)) if _holds_text(name) else old.read(name)
            new.writestr(name, part, zipfile.ZIP_DEFLATED, 1)
    return made.getvalue()
