"""Downloading and converting, against a loopback hub."""

import asyncio

import pytest

from brain.core.base.downloads import hub_files
from brain.core.base.errors import Problem
from brain.core.base.worker import progress
from brain.core.base.workers import Workers
from brain.features.voice.hearing import checkpoints, whisper
from tests.hearing.hub import Hub, toy_checkpoint
from tests.support.server import serve


@pytest.fixture
async def hub(tmp_path):
    hub = Hub(voices={"a.json": b"{}", "voices/x.bin": b"x" * 900, "voices/y.bin": b"y" * 98, "other": b"?"})
    async with serve(hub.app) as url:
        hub.workers = Workers(env={"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"})
        yield hub
        await hub.workers.close()


async def test_two_processes_download_once_and_then_need_no_network(hub, tmp_path):
    steps, names = [], ["a.json", "voices/*.bin", "absent*"]

    def fetch(repository="makers/voices", names=names):
        return hub.workers.call(hub_files, repository, names, tmp_path, progress, on_progress=steps.append)

    first, second = await asyncio.gather(fetch(), fetch())
    assert first == second and (first / "voices/y.bin").read_bytes() == b"y" * 98 and not (first / "other").exists()
    assert sum(method == "GET" and "resolve" in path for method, path in hub.requests) == 3
    done = [step.done for step in steps if step.total == 1000]
    assert done == sorted(done) and (done[0], done[-1]) == (0, 1000)

    hub.requests.clear()
    await fetch()
    assert not hub.requests
    (first / "voices/x.bin").unlink()
    assert (await fetch() / "voices/x.bin").exists()

    with pytest.raises(Problem, match=r"404\. It may be misnamed"):
        await fetch("makers/nothing")
    with pytest.raises(Problem, match=r"no file b\.json"):
        await fetch(names=["b.json"])


def folder_of(path, files):
    path.mkdir()
    for name, data in files.items():
        (path / name).write_bytes(data)
    return str(path)


async def test_both_formats_load_from_the_hub_or_a_folder(hub, tmp_path):
    made = [
        checkpoints.prepare(folder_of(tmp_path / kind, toy_checkpoint(kind)), tmp_path, progress)
        for kind in ("F32", "F16", "BF16")
    ]
    assert checkpoints.prepare(str(made[0]), tmp_path, progress) == made[0]
    assert (tmp_path / "F32/model.safetensors").read_bytes() == toy_checkpoint()["model.safetensors"]
    hub.repositories["makers/tuned"] = toy_checkpoint()
    hub.repositories["makers/converted"] = {file.name: file.read_bytes() for file in made[0].iterdir()}
    for name in ("makers/tuned", "makers/converted"):
        made.append(await hub.workers.call(checkpoints.prepare, name, tmp_path, progress))
        assert checkpoints.prepared(name, tmp_path) == made[-1]
    assert len({(folder / "model.bin").read_bytes() for folder in made}) == 1
    assert not list(tmp_path.glob("whisper/**/*.safetensors"))
    assert not any("pytorch" in path for _, path in hub.requests)
    with pytest.raises(Problem, match="only English"):
        whisper.load(made[-1], tmp_path / "silence.npy", gpu=True).check_language("de")


def test_a_wrong_model_names_its_cause(tmp_path):
    cut = toy_checkpoint() | {"model.safetensors": toy_checkpoint()["model.safetensors"][:9000]}
    for model, cause in [
        ("huge", "no Whisper size"),
        (str(tmp_path / "absent"), "no model folder"),
        (folder_of(tmp_path / "bert", {"config.json": b'{"model_type": "bert"}'}), "no Whisper model"),
        (folder_of(tmp_path / "cut", cut), "damaged or incomplete"),
    ]:
        with pytest.raises(Problem, match=cause):
            checkpoints.prepare(model, tmp_path, print)


def test_a_gpu_that_cannot_run_the_model_is_not_used(tmp_path):
    assert not whisper.gpu_works(tmp_path, tmp_path / "silence.npy")
