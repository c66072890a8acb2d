import json
from pathlib import Path

import pytest
from PIL import Image

from brain.core.base.errors import Problem
from skills.images.editing import describe, edit

# 128x64, red on the left and blue on the right, marked to be turned clockwise, with a location.
HEIC = Path(__file__).with_name("turned.heic").resolve()


def photo(path):
    image, exif = Image.new("RGB", (128, 64), "blue"), Image.Exif()
    image.paste("red", (0, 0, 64, 64))
    exif.update({274: 6, 271: "Testcam", 0x8825: {1: "N", 2: (24.0, 30.0, 0.0), 3: "W", 4: (46.0, 45.0, 0.0)}})
    image.save(path, exif=exif.tobytes(), xmp=b"<x>Testcam GPSLatitude</x>", comment="Testcam")
    return path


def copy(source, output, crop=None, turn=0, width=0, height=0):
    edit(source, output, crop, turn, width, height, 90)
    with Image.open(output) as image:
        return image.convert("RGBA")


def is_red(pixel):
    return pixel[0] > 200 and pixel[2] < 60


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tiff", "heic"])
def test_copies_are_upright_and_hold_no_metadata(tmp_path, kind):
    source = HEIC if kind == "heic" else photo(tmp_path / f"photo.{kind}")
    facts = json.loads(describe(source))
    assert (facts["width"], facts["height"], facts["Make"]) == (64, 128, "Testcam")
    assert facts["location"] == "24.50000, -46.75000"
    for ending in ("JPG", "png", "webp", "tiff", "gif", "avif", "bmp"):
        image = copy(source, output := tmp_path / f"out.{ending}")
        assert image.size == (64, 128) and is_red(image.getpixel((32, 10)))
        assert b"Testcam" not in output.read_bytes() and json.loads(describe(output))["location"] is None


def test_edits_and_odd_pixels(tmp_path):
    source, out = photo(tmp_path / "a.jpg"), tmp_path / "out.png"
    assert is_red(copy(source, out, turn=90).getpixel((120, 32)))
    assert copy(source, out, crop=(0, 0, 999, 32), width=32, height=100).size == (32, 16)
    Image.new("I;16", (4, 4), 0x8000).save(tmp_path / "deep.png")
    assert copy(tmp_path / "deep.png", out).getpixel((0, 0)) == (128, 128, 128, 255)
    Image.new("RGBA", (4, 4)).save(tmp_path / "clear.png")
    assert copy(tmp_path / "clear.png", out).getpixel((0, 0))[3] == 0
    assert copy(tmp_path / "clear.png", tmp_path / "white.jpg").getpixel((0, 0)) == (255, 255, 255, 255)


def test_bad_input_is_named_and_nothing_is_lost(tmp_path):
    gif, out = tmp_path / "moving.gif", tmp_path / "out.png"
    Image.new("RGB", (4, 4), "red").save(gif, save_all=True, append_images=[Image.new("RGB", (4, 4), "blue")])
    assert "first of 2 frames" in edit(gif, tmp_path / "still.png", None, 0, 0, 0, 90)
    for name, data in [("a.jpg", photo(tmp_path / "a.jpg").read_bytes()[:-60]), ("a.heic", HEIC.read_bytes()[:-60])]:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(Problem, match="cut short"):
            copy(tmp_path / name, out)
    for output, options, cause in [
        (gif, {}, "2 frames"),
        (out, {"crop": (9, 9, 20, 20)}, "outside the image"),
        (out, {"width": 16_000}, "over the limit"),
        (tmp_path / "out.heic", {}, "cannot be written"),
    ]:
        with pytest.raises(Problem, match=cause):
            copy(gif, output, **options)
    assert not out.exists() and json.loads(describe(gif))["frames"] == 2


async def test_in_a_chat(server, chat):
    (server.files / "a.heic").write_bytes(HEIC.read_bytes())
    assert '"format": "HEIF"' in await chat.use("image_inspect", path="a.heic")
    assert "is 64x128" in await chat.use("image_view", path="a.heic")
    assert "(32x64," in await chat.use("image_edit", path="a.heic", output="a.jpg", width=32)
    Image.new("RGB", (6000, 3000), "red").save(large := server.files / "large.bmp")
    assert "Sent large.jpg instead: a JPEG of 4096x2048" in await chat.use("send_file", file="large.bmp")
    assert [sent.upload[:2] for sent in server.telegram.sent if sent.upload] == [b"\xff\xd8"]
    assert large.stat().st_size > 50 * 2**20
