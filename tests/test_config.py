import pytest

from wifiadapt.config import Config, ConfigError, load_config


def load(tmp_path, content):
    path = tmp_path / "my.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("gama = 3", "gama: unknown key (did you mean gamma?)"),
        ("gamma = 0", "gamma: 0 is not allowed; use a number from 0.01 to 10000"),
        ("gamma = 1e-7", "paper.gamma"),
        ('skip_dtim = "true"', "use true or false, without quotes"),
        ("gamma = nan", "gamma: nan is not allowed"),
        ("gamma = true", "gamma: True is not allowed"),
        ('mode = "on"', '"auto", "adapt", "awake" or "pause"'),
        ("polling_times_ms = []", "polling_times_ms: [] is not allowed; use a list of 1 to 32"),
        ("hold_times_ms = [100, 0.5]", "hold_times_ms: 0.5 is not allowed"),
        ('interfaces = "wlan0"', '["wlan0"]'),
        ('interfaces = ["../x"]', "interfaces: '../x' is not allowed"),
        ("[paper]\ngamma = 30", "paper.gamma: 30 is not allowed"),
        ("[paper]\nskip_dtim = true", "move skip_dtim above the [paper] line"),
        ("mode = auto", "not valid TOML: Invalid value (at line 1, column 8)"),
        ("gamma = 3".encode("utf-16"), "save it as UTF-8"),
        ("x = " + "[" * 9000, "not valid TOML"),
        ("#" * 70_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_names_the_file_the_key_and_what_is_allowed(tmp_path, content, words):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, content)
    assert "my.toml" in str(raised.value)
    assert words in str(raised.value)


def test_a_file_from_notepad_reads_the_same(tmp_path):
    assert load(tmp_path, b"\xef\xbb\xbfgamma = 5\r\n") == Config(gamma=5)


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        load_config(tmp_path / "absent.toml")
