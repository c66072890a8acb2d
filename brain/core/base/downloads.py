"""Model files from the Hugging Face hub: fetched once, then used without any network call."""

import contextlib
import fnmatch
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.files import try_lock
from brain.core.base.home import read_text, write_atomically


class Download(NamedTuple):
    """How far a download is, in bytes. `total` is 0 while that is not known."""

    repository: str
    done: int
    total: int


class _File(NamedTuple):
    url: str
    size: int | None
    etag: str
    part: Path
    path: Path


OnProgress = Callable[[Download], None]
_PARTS = ".parts"


def hub_folder(repository: str, folder: Path) -> Path:
    return folder / repository.replace("/", "--")


def fingerprint(source: object) -> str:
    """Names a folder of derived files after what they were made from."""
    return hashlib.sha256(repr(source).encode()).hexdigest()[:12]


def is_downloaded(repository: str, names: Sequence[str], folder: Path) -> bool:
    """Light enough for the server to call."""
    target = hub_folder(repository, folder)
    matches = _matches(target)
    return all(name in matches and all((target / file).exists() for file in matches[name]) for name in names)


def hub_files(repository: str, names: Sequence[str], folder: Path, on_progress: OnProgress = lambda _: None) -> Path:
    """Returns the repository's own folder under `folder`, with these files in it. It blocks, so call it in a worker.

    A plain name must exist. A pattern, such as `voices/*.bin`, may match nothing.
    """
    target = hub_folder(repository, folder)
    if is_downloaded(repository, names, folder):
        return target
    try:
        with alone_in(target, lambda: on_progress(Download(repository, 0, 0))):
            if not is_downloaded(repository, names, folder):
                matches = _fetch(repository, names, target, on_progress)
                write_atomically(target / ".fetched.json", json.dumps(_matches(target) | matches))
    except Exception as error:
        raise Problem(f"{repository} could not be downloaded: {_cause_and_cure(error, folder)}") from error
    return target


@contextlib.contextmanager
def alone_in(folder: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """One process at a time prepares a folder. The lock ends with its holder, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        while not try_lock(lock):
            while_waiting()
            time.sleep(0.3)
        yield


def show_in_terminal(download: Download) -> None:
    """An `on_progress` for commands: a line that counts up on a terminal, and a single line in a log."""
    name, done, total = download
    if total and sys.stderr.isatty():
        end = "\n" if done == total else ""
        print(f"\rDownloading {name}: {done / 1e6:.0f} of {total / 1e6:.0f} MB", end=end, file=sys.stderr, flush=True)
    elif total and not done:
        print(f"Downloading {name} ({total / 1e6:.0f} MB). This happens once.", file=sys.stderr, flush=True)


def _matches(target: Path) -> dict[str, list[str]]:
    """The files that each name or pattern has brought."""
    return dict(json.loads(read_text(target / ".fetched.json") or "{}"))


def begun(folder: Path) -> int:
    """The bytes under `folder` that an interrupted download will go on from."""
    return sum(part.stat().st_size for part in folder.rglob(f"{_PARTS}/*"))


def _fetch(repository: str, names: Sequence[str], target: Path, on_progress: OnProgress) -> dict[str, list[str]]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub

    hub.set_client_factory(_client)
    info = hub.model_info(repository, timeout=30)
    listed = [file.rfilename for file in info.siblings or ()]
    matches = {name: fnmatch.filter(listed, name) if set(name) & set("*?[") else [name] for name in names}
    wanted = []
    for name in sorted({file for files in matches.values() for file in files if not (target / file).exists()}):
        if name not in listed or not (target / name).resolve().is_relative_to(target.resolve()):
            raise Problem(f"it has no file {name}. Check the name.")
        url = hub.hf_hub_url(repository, name, revision=info.sha)
        about = hub.get_hf_file_metadata(url)
        # Named after the content, so that the start of an older version is never continued.
        part = target / _PARTS / fingerprint((name, about.etag or info.sha))
        wanted.append(_File(url, about.size, about.etag or "", part, target / name))
        on_progress(Download(repository, 0, 0))
    # The hub's own downloader leaves a killed download's bytes behind, and never uses them again.
    for stale in {*target.glob(f"{_PARTS}/*"), *target.glob(".cache/**/*.incomplete")} - {file.part for file in wanted}:
        stale.unlink()
    total, finished = sum(file.size or 0 for file in wanted), 0
    on_progress(Download(repository, 0, total))
    for file in wanted:
        _download(file, Download(repository, finished, total), on_progress)
        finished += file.size or 0
    on_progress(Download(repository, total, total))
    return matches


def _client() -> Any:
    """As the hub's own, but with Wolfeel's authorities."""
    import httpx2
    from huggingface_hub.utils._http import hf_request_event_hook

    from brain.core.base.authorities import tls_context

    hooks = {"request": [hf_request_event_hook]}
    return httpx2.Client(verify=tls_context(), event_hooks=hooks, follow_redirects=True, timeout=None)


def _download(file: _File, start: Download, on_progress: OnProgress) -> None:
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils._headers import build_hf_headers

    bar = _bar(start, on_progress)
    for folder in (file.part.parent, file.path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with file.part.open("a+b") as part:
        if not file.size or part.tell() > file.size:
            part.truncate(part.seek(0))
        # A range counts the bytes as they are sent, so they must not be compressed.
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        http_get(file.url, part, resume_size=part.tell(), headers=headers, expected_size=file.size, tqdm_class=bar)
        part.flush()
        os.fsync(part.fileno())
        part.seek(0)
        # A power cut may have left zeros in the first part. A large file's tag is its SHA-256.
        if len(file.etag) == 64 and _digest(part, bar(initial=file.size or 0)) != file.etag:
            file.part.unlink()
            raise Problem(f"{file.path.name} arrived damaged. Try again.")
    file.part.replace(file.path)


def _digest(file: BinaryIO, bar: Any) -> str:
    digest = hashlib.sha256()
    while block := file.read(2**24):
        digest.update(block)
        bar.update(0)  # A worker that stays silent for minutes is taken to hang.
    return digest.hexdigest()


def _bar(start: Download, on_progress: OnProgress) -> Any:
    """The hub reports progress only to a progress bar."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self.done = start.done + options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.done += int(n or 0)
            # The first and the last figure are each reported once, by the caller.
            on_progress(start._replace(done=max(1, min(self.done, start.total - 1))))

    return Bar


def _cause_and_cure(error: Exception, folder: Path) -> str:
    from huggingface_hub import errors

    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, errors.HFValidationError):
        return "that is no repository name. One looks like owner/name."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it for one run."
    if isinstance(error, errors.HfHubHTTPError):
        if (status := error.response.status_code) in (401, 403, 404):
            return f"the hub answered {status}. It may be misnamed, blocked here, or private (set HF_TOKEN)."
        return f"the hub answered {status}. Try again later."
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"{folder} cannot be written ({error.strerror}). Free some space or correct its permissions."
    return f"the hub cannot be reached ({type(error).__name__}). Check the connection, then try again."
