import json
import shutil
import subprocess
import sys

import pytest

from skills.filesystem import shrinking

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg") or sys.platform != "linux", reason="needs ffmpeg on Linux")
LIMIT = 50 * 2**20


def ffmpeg(line, *more):
    subprocess.run(["ffmpeg", "-v", "error", *line.split(), *more], check=True)


def probe(data):
    command = ["ffprobe", "-v", "error", "-show_format", "-show_streams", "-of", "json", "-"]
    found = json.loads(subprocess.run(command, input=data, capture_output=True, check=True).stdout)
    return [stream["codec_name"] for stream in found["streams"]], round(float(found["format"]["duration"]))


async def test_running_probing_and_shrinking(server, chat, tmp_path):
    tone = ["-f", "lavfi", "-i", "sine=d=1"]
    assert "Exit code" not in await chat.use("ffmpeg_run", args=[*tone, "a $b.wav"])
    assert "duration=1.0" in await chat.use("media_probe", path="a $b.wav")
    assert "add -y" in await chat.use("ffmpeg_run", args=[*tone, "a $b.wav"])
    outside = shutil.copy(server.files / "a $b.wav", tmp_path / "outside.wav")
    assert "only in files/" in await chat.use("ffmpeg_run", args=[*tone, str(tmp_path / "new.wav")])
    assert "only in files/" in await chat.use("ffmpeg_run", args=["-i", str(outside), "in.flac"])
    await chat.use("ffmpeg_run", args=["-i", str(outside), "in.flac"], readable=[str(outside)], answer="once")
    assert (server.files / "in.flac").exists() and not (tmp_path / "new.wav").exists()

    ffmpeg(
        "-f lavfi -i testsrc=s=641x481:d=3 -f lavfi -i sine=d=3 -c:v rawvideo -pix_fmt bgr24", server.files / "v.avi"
    )
    ffmpeg("-f lavfi -i sine=d=5:r=192000 -ac 8 -c:a pcm_f64le", server.files / "s.wav")
    for name in ("zeros.bin", "zeros.mp4"):
        with (server.files / name).open("wb") as file:
            file.truncate(LIMIT + 1)
    assert "Sent v.mp4 instead: H.264" in await chat.use("send_file", file="v.avi")
    assert "Sent s.m4a instead: AAC" in await chat.use("send_file", file="s.wav")
    assert "Compress or split it" in await chat.use("send_file", file="zeros.bin")
    assert "damaged" in await chat.use("send_file", file="zeros.mp4")
    assert [probe(sent.upload) for sent in server.telegram.sent if sent.upload] == [(["h264", "aac"], 3), (["aac"], 5)]
    assert (server.files / "v.avi").stat().st_size > LIMIT and not list(server.home.glob("cache/scratch-*"))


@pytest.mark.parametrize(
    ("plan", "rate"),
    [(shrinking._audio_plan, 8_000), (shrinking._audio_plan, 64_000), (shrinking._video_plan, 120_000)],
)
def test_noise_keeps_to_the_lowest_rates(tmp_path, plan, rate):
    suffix, options, _ = plan(rate)
    noise = "-f lavfi -i anoisesrc=d=8 -f lavfi -i testsrc=s=160x120:d=8,noise=alls=60:allf=t"
    ffmpeg(f"{noise} {options}", output := tmp_path / f"out{suffix}")
    assert output.stat().st_size * 8 * 0.93 <= rate * (8 + 2)
