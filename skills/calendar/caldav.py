"""Calendars on a CalDAV server (RFC 4791). A write names the version that it replaces, and is never repeated."""

import functools
import hashlib
import re
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit
from xml.etree import ElementTree

import httpx

from brain.core.base.errors import Problem
from brain.toolkit.services.replies import followed, refusal
from brain.toolkit.services.wording import CHANGED_SINCE
from skills.calendar import editing, feed, ics
from skills.calendar.backend import Agenda, Change, Edit, marks_of
from skills.calendar.sources import Source, is_safe_for_passwords

_SPACES = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
_PROPERTIES = f"""<propfind {_SPACES}><prop><resourcetype/><displayname/><current-user-principal/>
<current-user-privilege-set/><c:calendar-home-set/><c:calendar-user-address-set/>
<c:supported-calendar-component-set/><owner/><invite xmlns="http://calendarserver.org/ns/"/>
<invite xmlns="http://owncloud.org/ns"/><publish-url xmlns="http://calendarserver.org/ns/"/></prop></propfind>"""
_QUERY = f"""<c:calendar-query {_SPACES}><prop><getetag/><c:calendar-data/></prop><c:filter>
<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="{{}}" end="{{}}"/>
</c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"""
REFERENCE = re.compile(r"(\w+)/((?!\.\.?(?:@|$))[^/@]+)(?:@(\d{8}(?:T\d{6}Z?)?))?")
_NEW = {"If-None-Match": "*"}
Entry = tuple[str, ElementTree.Element]


class Collection(NamedTuple):
    url: str
    name: str
    writable: bool
    shared: bool

    @property
    def key(self) -> str:
        return hashlib.sha256(urlsplit(self.url).path.encode()).hexdigest()[:6]


class Resource(NamedTuple):
    """An event or a series, as it is stored."""

    name: str  # its reference, without an instance
    url: str
    data: bytes  # empty if there is none
    version: dict[str, str]  # the header that lets only this be replaced


class CalDav:
    def __init__(self, source: Source, zone: tzinfo) -> None:
        if not (source.address and source.user):
            raise Problem("Set CALDAV_URL and CALDAV_USER to those on the provider's help page.")
        self._source, self._zone = source, zone
        self._client = feed.new_client(auth=(source.user, source.password))
        self._own: set[str] = set()

    def events(self, start: datetime, end: datetime) -> Agenda:
        agenda = Agenda(own=self._own)
        query = _QUERY.format(*(ics.instance_key(t.astimezone(UTC)) for t in (start - ics.MARGIN, end + ics.MARGIN)))
        for collection in self._collections:
            try:
                for url, entry in self._ask("REPORT", collection.url, query, 1, needed=True):
                    if text := entry.findtext(".//{*}calendar-data"):
                        reference = f"{collection.key}/{quote(unquote(url.rpartition('/')[2]), safe='')}"
                        found = ics.read(text, collection.name, start, end, reference if collection.writable else "")
                        agenda.events += found.events
                        agenda.faults += found.faults
                agenda.names.append(collection.name)
            except Problem as problem:
                agenda.faults.append(f"{collection.name} could not be read. {problem}")
        return agenda

    def create(self, calendar: str, uid: str, change: Change, commit: bool) -> Edit:
        writable = [collection for collection in self._collections if collection.writable]
        chosen = [collection for collection in writable if calendar.casefold() in ("", collection.name.casefold())]
        if not chosen or (len(chosen) > 1 and not calendar):
            names = ", ".join(collection.name for collection in writable) or "none"
            raise Problem(f"Name the calendar. Those that take events: {names}. CALENDAR_DEFAULT sets the usual one.")
        made = editing.new(uid, change, self._zone)
        part, name = made.walk("VEVENT")[0], f"{chosen[0].key}/{uid}.ics"
        reference = name + (f"@{ics.instance_key(part.start)}" if change.repeat else "")
        after = ics.event(part, self._zone, chosen[0].name, reference, marks_of(repeats=change.repeat))
        edit = Edit(after=after, shared=chosen[0].shared)
        return self._commit(edit, Resource(name, f"{chosen[0].url}{uid}.ics", b"", _NEW), made) if commit else edit

    def update(self, reference: str, series: bool, change: Change, commit: bool) -> Edit:
        resource, stored, edit = self._load(reference)
        stored.update(change, series)
        after = ics.event(stored.shown, self._zone, edit.event.calendar, marks=marks_of(repeats=stored.repeats))
        edit = replace(edit, after=after)
        return self._commit(edit, resource, stored.calendar) if commit else edit

    def delete(self, reference: str, series: bool, commit: bool) -> Edit:
        resource, stored, edit = self._load(reference)
        is_left = stored.repeats and not series and stored.cancel_instance()
        return self._commit(edit, resource, stored.calendar if is_left else None) if commit else edit

    def undo(self, back: Any) -> None:
        resource = self._get(back["name"])[1]
        if (editing.digest(resource.data) if resource.data else "") != back["digest"]:
            raise Problem(CHANGED_SINCE)
        self._put(resource, back["before"].encode(errors="surrogateescape"))

    def _commit(self, edit: Edit, resource: Resource, calendar: Any) -> Edit:
        self._put(resource, b"" if calendar is None else editing.to_bytes(calendar))
        if not edit.is_private:
            return edit
        try:  # A server may store it otherwise than it was sent.
            digest = "" if calendar is None else editing.digest(self._get(resource.name)[1].data)
        except (Problem, ValueError):
            return edit
        before = resource.data.decode(errors="surrogateescape")
        return replace(edit, back={"name": resource.name, "before": before, "digest": digest})

    def _get(self, reference: str) -> tuple[Collection, Resource]:
        match = REFERENCE.fullmatch(re.sub("%2[Ee]", ".", reference))
        collection = next((each for each in self._collections if match and each.key == match[1]), None)
        if not (match and collection):
            raise Problem(editing.GONE)
        response, data = self._send("GET", collection.url + quote(unquote(match[2]), safe="@"))
        name, url = f"{match[1]}/{match[2]}", str(response.url)
        if response.status_code in (404, 410):
            return collection, Resource(name, url, b"", _NEW)
        if response.status_code != 200:
            raise _failure(response, data)
        # Compression makes a tag weak, and a weak one never matches.
        return collection, Resource(name, url, data, {"If-Match": response.headers.get("ETag", "*").removeprefix("W/")})

    def _load(self, reference: str) -> tuple[Resource, editing.Stored, Edit]:
        collection, resource = self._get(reference)
        if not resource.data:
            raise Problem(editing.GONE)
        stored = editing.Stored(resource.data, reference.partition("@")[2], self._zone)
        before = ics.event(stored.shown, self._zone, collection.name, marks=marks_of(repeats=stored.repeats))
        guests = editing.guests(stored.calendar, self._own | self._source.own)
        return resource, stored, Edit(before=before, guests=guests, shared=collection.shared)

    def _put(self, resource: Resource, data: bytes) -> None:
        """Without data, it deletes."""
        unsure = "The change may or may not have been made: list the events before you try again."
        headers = resource.version | {"Content-Type": "text/calendar; charset=utf-8"}
        try:
            response, said = self._send("PUT" if data else "DELETE", resource.url, data, headers)
        except Problem as problem:
            raise Problem(f"{problem} {unsure}") from None
        if response.status_code == 412:
            raise Problem("The event has just been changed elsewhere, so it was left alone. List the events again.")
        if not response.is_success:
            outcome = unsure if response.is_server_error else "Nothing was changed."
            raise Problem(f"{_failure(response, said)} {outcome}")

    @functools.cached_property
    def _collections(self) -> list[Collection]:
        """The address may be a calendar's, an account's, or only the server's."""
        address = self._source.address
        for start in (address, urljoin(address, "/.well-known/caldav")):
            entries = self._ask("PROPFIND", start, _PROPERTIES, 0)
            found = _calendars(entries)
            if not _links(entries, "calendar-home-set"):
                for principal in _links(entries, "current-user-principal")[:1]:
                    entries = self._ask("PROPFIND", principal, _PROPERTIES, 0, needed=not found)
            addresses = _links(entries, "calendar-user-address-set")
            self._own |= {address[7:].lower() for address in addresses if address.lower().startswith("mailto:")}
            if found:
                return found
            if homes := _links(entries, "calendar-home-set"):
                return _calendars([e for url in homes for e in self._ask("PROPFIND", url, _PROPERTIES, 1, needed=True)])
        raise Problem("No calendars were found there. Set CALDAV_URL to the address on the provider's help page.")

    def _ask(self, method: str, url: str, body: str, depth: int, *, needed: bool = False) -> list[Entry]:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        response, data = self._send(method, url, body.encode(), headers)
        if response.status_code != 207:
            if needed or response.is_server_error or response.status_code == 429:
                raise _failure(response, data)
            return []
        try:
            entries = ElementTree.fromstring(data).findall("{DAV:}response")
        except ElementTree.ParseError:
            raise Problem("Its server's answer is damaged. Try again later.") from None
        return [(followed(str(response.url), entry.findtext("{DAV:}href", "").strip()), entry) for entry in entries]

    def _send(
        self, method: str, url: str, data: bytes = b"", headers: dict[str, str] | None = None
    ) -> tuple[httpx.Response, bytes]:
        for _ in range(6):
            if not is_safe_for_passwords(url):
                cure = "Correct CALDAV_URL"
                if is_safe_for_passwords(self._source.address):
                    cure = f"The server sent us on to {urlsplit(url).hostname}: correct that there, or in its proxy"
                raise Problem(f"The password was not sent, because the address is not https. {cure}.")
            response, answer = feed.request(self._client, method, url, content=data, headers=headers)
            if response.status_code == 401:
                raise Problem(
                    "The server refused the login. Check CALDAV_USER, make an app password at the provider, and send "
                    "/secret CALDAV_PASSWORD and the password, or correct it in .env."
                )
            if not response.has_redirect_location:
                break
            url = followed(url, response.headers["Location"])
        return response, answer


def _failure(response: httpx.Response, body: bytes) -> Problem:
    cure = "Check that this login may use the calendar" if response.status_code == 403 else "Try again later"
    return Problem(f"Its server answered {response.status_code} ({refusal(response, body)}). {cure}.")


def _links(entries: list[Entry], name: str) -> list[str]:
    path = f".//{{*}}{name}/{{DAV:}}href"
    return [followed(url, link.text.strip()) for url, entry in entries for link in entry.findall(path) if link.text]


def _calendars(entries: list[Entry]) -> list[Collection]:
    found = []
    for url, entry in entries:
        kinds = {kind.get("name") for kind in entry.findall(".//{*}supported-calendar-component-set/{*}comp")}
        rights = {right.tag.rpartition("}")[2] for right in entry.findall(".//{DAV:}privilege/*")}
        if entry.find(".//{DAV:}resourcetype/{*}calendar") is not None and (not kinds or "VEVENT" in kinds):
            name = entry.findtext(".//{DAV:}displayname") or unquote(url.rstrip("/").rpartition("/")[2])
            writable = not rights or bool(rights & {"all", "write", "write-content"})
            found.append(Collection(url.rstrip("/") + "/", " ".join(name.split()), writable, _is_shared(url, entry)))
    return found


def _is_shared(url: str, entry: ElementTree.Element) -> bool:
    """As far as the server says: it is someone else's, has invited users, or is published."""
    kinds = {kind.tag.rpartition("}")[2] for kind in entry.findall(".//{DAV:}resourcetype/*")}
    owner, user = (
        {unquote(urlsplit(link).path).rstrip("/") for link in _links([(url, entry)], name)}
        for name in ("owner", "current-user-principal")
    )
    seen = entry.findall(".//{*}invite/{*}user") + entry.findall(".//{*}publish-url/*")
    # Nextcloud names the reader as the owner of a calendar that was shared with them.
    return bool("shared" in kinds or seen or (owner and user and owner != user) or "_shared_by_" in url)
