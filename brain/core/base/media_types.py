"""Media types by file name, the same on every machine.

Python's own table lacks the Office formats and others. It takes them from /etc/mime.types, which slim images omit.
"""

import functools
import mimetypes
from pathlib import PurePath

BYTES = "application/octet-stream"
_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
# Of two suffixes with one type, the first is the one that new files get.
_TYPES = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".dotx": f"{_OFFICE}.wordprocessingml.template",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".xltx": f"{_OFFICE}.spreadsheetml.template",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".ppsx": f"{_OFFICE}.presentationml.slideshow",
    ".potx": f"{_OFFICE}.presentationml.template",
    ".docm": "application/vnd.ms-word.document.macroenabled.12",
    ".xlsm": "application/vnd.ms-excel.sheet.macroenabled.12",
    ".xlsb": "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    ".pptm": "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    ".odt": f"{_OPEN}.text",
    ".ods": f"{_OPEN}.spreadsheet",
    ".odp": f"{_OPEN}.presentation",
    ".odg": f"{_OPEN}.graphics",
    ".pages": "application/vnd.apple.pages",
    ".numbers": "application/vnd.apple.numbers",
    ".pkpass": "application/vnd.apple.pkpass",
    ".apk": "application/vnd.android.package-archive",
    ".rtf": "application/rtf",
    ".epub": "application/epub+zip",
    ".gpx": "application/gpx+xml",
    ".kml": "application/vnd.google-earth.kml+xml",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".toml": "application/toml",
    ".gz": "application/gzip",
    ".tgz": "application/gzip",
    ".bz2": "application/x-bzip2",
    ".xz": "application/x-xz",
    ".zst": "application/zstd",
    ".7z": "application/x-7z-compressed",
    ".rar": "application/vnd.rar",
    ".txt": "text/plain",
    ".log": "text/plain",
    ".md": "text/markdown",
    ".ics": "text/calendar",
    ".vcf": "text/vcard",
    ".js": "text/javascript",
    ".webp": "image/webp",
    ".ogg": "audio/ogg",
    ".oga": "audio/ogg",
    ".opus": "audio/ogg",
    ".m4a": "audio/mp4",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".amr": "audio/amr",
    ".mid": "audio/midi",
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mkv": "video/x-matroska",
    ".mts": "video/mp2t",
    ".ogv": "video/ogg",
    ".wmv": "video/x-ms-wmv",
    ".flv": "video/x-flv",
    ".3gp": "video/3gpp",
}
_SUFFIXES = {kind: suffix for suffix, kind in reversed(_TYPES.items())}


@functools.cache
def _built_in() -> mimetypes.MimeTypes:
    return mimetypes.MimeTypes()  # An instance holds Python's own table alone.


def media_type(name: str | PurePath) -> str:
    """By the last suffix, so that `a.tar.gz` is gzip. "" if it is unknown."""
    suffix = PurePath(name).suffix.lower()
    return _TYPES.get(suffix) or _built_in().types_map[True].get(suffix, "")


def suffix_for(kind: str) -> str:
    """With its dot, or "" if the type is unknown. Parameters such as a charset are ignored."""
    kind = kind.partition(";")[0].strip().lower()
    return _SUFFIXES.get(kind) or _built_in().guess_extension(kind) or ""
