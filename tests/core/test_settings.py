import pytest

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import TIMEZONE, Settings


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.delenv("TIMEZONE", raising=False)
    return Home(tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        "TIMEZONE=America/New_York\n",
        "\ufeffTIMEZONE=America/New_York\r\n",
        "# mine\n\nexport TIMEZONE = 'america/new_york'  # home\n",
        'timezone="New York"',
    ],
)
def test_env_reads_the_same_however_it_was_typed(home, saved):
    home.env.write_bytes(saved.encode())
    settings = Settings(home)
    assert str(settings[TIMEZONE]) == "America/New_York"

    settings.save("SOME_KEY", "a 'b' $c #d")
    assert Settings(home).saved() == {"TIMEZONE": settings.raw("TIMEZONE"), "SOME_KEY": "a 'b' $c #d"}
    assert home.env.stat().st_mode & 0o777 == 0o600


def test_the_environment_wins_and_an_error_says_where_to_look(home, monkeypatch):
    home.env.write_text("TIMEZONE=UTC\n")
    monkeypatch.setenv("TIMEZONE", "Nowhere")
    with pytest.raises(Problem, match=r"TIMEZONE must be .* in the environment"):
        Settings(home)[TIMEZONE]


def test_only_a_named_secret_is_read_as_a_setting(home):
    home.secrets.mkdir()
    for name in ("SOME_KEY", "google-account", "google-account.lock", "../state.db"):
        (home.secrets / name).write_text("hidden")
    settings = Settings(home)
    assert (settings.raw("SOME_KEY"), settings.raw("google-account")) == ("hidden", "signed in")
    assert not any(map(settings.raw, ("spotify-account", "google-account.lock", "../state.db", "./SOME_KEY", "")))
