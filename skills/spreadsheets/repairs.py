"""Workbooks that office programs open, but that the library would refuse, or read without some text or spaces."""

import io
import re
import zipfile

from skills.spreadsheets.ods import CONTENT

_SPACED_RUN = re.compile(rb"<t>(?=(?:\s[^<]*|[^<]*\s)</t>\s*</r>)")
_UNTYPED_TEXT = re.compile(rb"<table:table-cell\b(?![^>]*value-type)(?=[^>]*(?<!/)>\s*<text:p[ >])")
_XLSX = {
    _SPACED_RUN: b'<t xml:space="preserve">',
    re.compile(rb'<dimension ref="(?:\d+:\d+|[A-Z]+:[A-Z]+)" ?/>'): b"",  # in whole rows, from older LibreOffice
}
_ODS = {  # as report writers save it
    _UNTYPED_TEXT: b'<table:table-cell office:value-type="string"',
    re.compile(rb">\s+(?=</?table:|<text:p[ />]|<office:annotation[ >])"): b">",
}


def _repairs(name: str) -> dict[re.Pattern[bytes], bytes]:
    if name.endswith(".xml") and ("worksheets/" in name or "sharedStrings" in name):
        return _XLSX
    return _ODS if name == CONTENT else {}


def needs_repair(archive: zipfile.ZipFile) -> bool:
    for name in filter(_repairs, archive.namelist()):
        with archive.open(name) as part:
            xml = part.read(2**20)
            # The library keeps a run's outer spaces only if the run asks for that, and some programs ask once for all.
            if re.search(rb"<(?:worksheet|sst)\b[^>]*xml:space", xml[:4096]):
                xml += part.read()
        if any(fault.search(xml) for fault in _repairs(name) if fault is not _SPACED_RUN or b"</r>" in xml):
            return True
    return False


def repaired(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(made := io.BytesIO(), "w") as new:
        for stored in dict.fromkeys(old.namelist()):
            name, part = stored.replace("\\", "/"), old.read(stored)
            for fault, cure in _repairs(name).items():
                part = fault.sub(cure, part)
            new.writestr(name, part, zipfile.ZIP_DEFLATED, 1)
    return made.getvalue()
