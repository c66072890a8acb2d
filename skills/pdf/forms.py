"""Lists and fills a PDF's form."""

import collections
import difflib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, BooleanObject, NameObject, TextStringObject

from brain.core.base.errors import Problem
from skills.pdf.editing import reading, save
from skills.pdf.opening import opened
from skills.pdf.widgets import Widget, printed_labels, widgets_of

Value = str | bool | list[str]
_READ_ONLY, _PUSH_BUTTON, _FREE_TEXT = 1, 1 << 16, 1 << 18


@dataclass
class Field:
    name: str
    widgets: list[Widget] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # what is printed beside each widget
    question: str = ""  # and before the first of a group of buttons

    def get(self, key: str, default: Any = None) -> Any:
        return self.widgets[0].get(key, default)

    @property
    def is_button(self) -> bool:
        return bool(self.get("/FT") == "/Btn")

    @property
    def choices(self) -> dict[str, str]:
        """The stored value for each way to name a choice."""
        if self.is_button:
            pairs = [(state, label) for w, label in zip(self.widgets, self.labels, strict=True) for state in w.states]
            printed = [label for _, label in pairs]
            distinct = all(printed) and len(set(printed)) == len(printed)
            return {label if distinct else state[1:]: state for state, label in pairs} or {"Yes": "/Yes"}
        options = [option.get_object() for option in self.get("/Opt", [])]
        return {str(o[-1]): str(o[0]) for o in (option if isinstance(option, list) else [option] for option in options)}

    @property
    def is_checkbox(self) -> bool:
        return self.is_button and len(set(self.choices.values())) < 2

    @property
    def titles(self) -> list[str]:
        """What is printed beside it, and its own description."""
        printed = self.labels[:1] if self.is_checkbox or not self.is_button else [self.question]
        return list(dict.fromkeys(filter(None, [*printed, " ".join(str(self.get("/TU", "")).split())[:200]])))

    @property
    def shown(self) -> str:
        value, names = self.get("/V", ""), {stored: label for label, stored in self.choices.items()}
        if hasattr(value, "get_data"):  # A long text may be a stream.
            value = value.get_data().decode(errors="replace")
        values = [str(item) for item in value] if isinstance(value, list) else [str(value)]
        return "\n".join(names.get(item, "" if self.is_button else item) for item in values)


def _fields(pages: Any, reader: PdfReader, path: Path, password: str) -> dict[str, Field]:
    widgets = [w for w in widgets_of(pages) if w.get("/FT") in ("/Tx", "/Ch", "/Btn")]
    widgets = [widget for widget in widgets if not widget.get("/Ff", 0) & _PUSH_BUTTON]
    if not widgets or "/AcroForm" not in reader.root_object:
        cause = "an XFA form, which only Adobe Reader fills" if reader.xfa else "no fields to fill"
        raise Problem(f"{path.name} has {cause}.")
    fields: dict[str, Field] = {}
    with opened(path, password) as (_, document):
        for widget, (label, question) in zip(widgets, printed_labels(document, widgets), strict=True):
            fields.setdefault(widget.name, Field(widget.name, question=question)).widgets.append(widget)
            fields[widget.name].labels.append(label)
    return fields


def describe(path: Path, password: str, offset: int, room: int) -> str:
    lines = ["Each field's name, (kind), and the nearest printed label, which is a guess on a crowded page:"]
    room -= len(lines[0])
    with reading(path, password) as reader:
        for at, each in enumerate(list(_fields(reader.pages, reader, path, password).values())[offset:], offset):
            kind = "checkbox" if each.is_checkbox else f"one of {list(each.choices)}"[:1500] if each.choices else "text"
            kind += ", read-only" if each.get("/Ff", 0) & _READ_ONLY else ""
            titles = "".join(f' "{title}"' for title in each.titles)
            page = f", page {each.widgets[0].page}" if len(reader.pages) > 1 else ""
            line = f"{each.name} ({kind}{page}){titles} = {bool(each.shown) if each.is_checkbox else each.shown!r}"
            room -= len(line) + 1
            if room < 0 and lines[1:]:
                return "\n".join([*lines, f"[More follows: call again with offset={at}]"])
            lines.append(line)
    return "\n".join(lines) if lines[1:] else "There are no more fields."


def fill(path: Path, password: str, values: dict[str, Value], output: Path) -> str:
    from skills.pdf.appearances import draw_texts, draw_ticks

    with reading(path, password) as reader:
        writer = PdfWriter(clone_from=reader)
        fields = _fields(writer.pages, reader, path, password)
        new: dict[str, str] = {}  # how each was named
        for key, value in values.items():
            if (each := _named(key, fields)).name in new:
                raise Problem(f"{key!r} and {new[each.name]} are the same field. Nothing was written.")
            new[each.name] = repr(key)
            _set(each, _stored(key, value, each))
        form: Any = writer.root_object["/AcroForm"]
        # Where the form left the drawing to viewers, it is all done here, since some of them lose the ticks.
        undrawn = getattr(form.get("/NeedAppearances", BooleanObject(False)).get_object(), "value", False)
        texts = []
        for each in fields.values():
            for widget in each.widgets if each.name in new or undrawn else ():
                if each.is_button:
                    draw_ticks(writer, widget)
                else:
                    texts.append((widget, each.shown))
        draw_texts(writer, texts, new)
        form[NameObject("/NeedAppearances")] = BooleanObject(False)
        form.pop("/XFA", None)  # It holds the old values.
        notes = " Its calculated fields were not worked out again." if form.get("/CO") else ""
        guessed = [f"{key} is {name}" for name, key in new.items() if key != repr(name)][:30]
        notes += f" By their labels, {', '.join(guessed)}." if guessed else ""
        return f"Filled {len(new)} fields. {save(writer, output, password, reader)}{notes}"


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(" :*?")


def _named(key: str, fields: dict[str, Field]) -> Field:
    if key in fields:
        return fields[key]
    known = collections.defaultdict(list)
    for each in fields.values():
        for name in {_plain(name) for name in (each.name, *each.titles)}:
            known[name].append(each)
    found = known.get(_plain(key), [])
    # A form's own description is surer than the nearest words.
    if len(found := [each for each in found if _plain(str(each.get("/TU", ""))) == _plain(key)] or found) == 1:
        return found[0]
    if found:
        names = [each.name for each in found[:10]]
        raise Problem(f"{len(found)} fields have the label {key!r}. Use a name: {names}. Nothing was written.")
    near = difflib.get_close_matches(_plain(key), known, cutoff=0.4)
    cure = f"Near names: {near}" if near else "Call without fields to list them"
    raise Problem(f"There is no field {key!r}. {cure}. Nothing was written.")


def _set(each: Field, stored: str | list[str]) -> None:
    for widget in each.widgets:
        widget.own.pop("/V", None)  # Some viewers save a value there, which would hide the new one.
        for stale in ("/RV", "/I"):  # the old value as rich text, and as positions in a list
            widget.field.pop(stale, None)
        if isinstance(stored, list):
            widget.field[NameObject("/V")] = ArrayObject(map(TextStringObject, stored))
        elif each.is_button:
            widget.field[NameObject("/V")] = NameObject(stored)
            widget.own[NameObject("/AS")] = NameObject(stored if stored in (widget.states or ["/Yes"]) else "/Off")
        else:
            widget.field[NameObject("/V")] = TextStringObject(stored)


def _stored(name: str, value: Value, each: Field) -> str | list[str]:
    choices, flags = each.choices, each.get("/Ff", 0)
    if flags & _READ_ONLY:
        raise Problem(f"{name} is read-only. Nothing was written.")
    if isinstance(value, list) and each.get("/FT") == "/Ch":
        return [str(_stored(name, item, each)) for item in value]
    text = "\n".join(value) if isinstance(value, list) else str(value)
    known = {kept.removeprefix("/").casefold(): kept for kept in choices.values()}
    known |= {label.casefold(): kept for label, kept in choices.items()}
    if each.is_button:
        off = dict.fromkeys(("false", "no", "off", "0", ""), "/Off")
        ticked = dict.fromkeys(("true", "yes", "on", "x", "1"), next(iter(choices.values())))
        known = known | off | ticked if each.is_checkbox else off | known
    elif text.casefold() not in known and (not choices or not text or flags & _FREE_TEXT):
        if (longest := each.get("/MaxLen")) and len(text) > longest:
            raise Problem(f"{name} takes {longest} characters at most. Nothing was written.")
        return text
    if text.casefold() not in known:
        allowed = "true or false" if each.is_checkbox else f"one of {list(choices)}"
        raise Problem(f"{name} takes {allowed}, not {text!r}. Nothing was written.")
    return known[text.casefold()]
