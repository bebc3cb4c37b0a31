import pytest

from tests.commands import ctl
from wifiadapt.config import Config, ConfigError, Network, load_config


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
        ('mode = "on"', '"auto", "takeover", "adapt", "awake" or "pause"'),
        ("polling_times_ms = []", "polling_times_ms: [] is not allowed; use a list of 1 to 32"),
        ("hold_times_ms = [100, 0.5]", "hold_times_ms: 0.5 is not allowed"),
        ('interfaces = "wlan0"', '["wlan0"]'),
        ('interfaces = ["../x"]', "interfaces: '../x' is not allowed"),
        ("[paper]\ngamma = 30", "paper.gamma: 30 is not allowed"),
        ("[paper]\nskip_dtim = true", "move skip_dtim above the [paper] line"),
        ('[networks.Home]\nmode = "on"', 'networks."Home".mode: \'on\' is not allowed; use "auto"'),
        ('[networks."a.b"]\nskip_dtim = true', 'move skip_dtim above the [networks."a.b"] line'),
        ("[networks.Home]\nprofil = 3", "did you mean profile?"),
        ("[networks]\nmode = 'awake'", 'such as [networks."Home"]'),
        ("[networks.my.home]\ngamma = 3", 'networks."my".home: unknown key'),
        ("[networks.'']\ngamma = 3", 'such as [networks."Home"]'),
        ('"[key]" = 1', "unknown key"),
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


@pytest.mark.parametrize("name", [".", "/", "/etc"])
def test_a_folder_is_refused(name):
    with pytest.raises(ConfigError, match="Is a directory"):
        load_config(name)


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        load_config(tmp_path / "absent.toml")


@pytest.fixture
def drop_ins(tmp_path):
    (folder := tmp_path / "my.d").mkdir()
    (folder / "20-b.toml").write_text("gamma = 20\n[networks.Home]\ngamma = 7")
    (folder / "10-a.toml").write_text("gamma = 10\nskip_dtim = true\nnetworks.Home.mode = 'awake'")
    for name in ("30-c.conf", "30-c.toml~", ".#30-c.toml"):
        (folder / name).write_text("gamma = 99")
    return folder


def test_drop_ins_apply_in_order_key_by_key(tmp_path, drop_ins):
    home = {"Home": Network(mode="awake", gamma=7)}
    expected = Config(gamma=20, skip_dtim=True, mode="adapt", networks=home)
    assert load(tmp_path, "gamma = 5\nmode = 'adapt'") == expected


def test_a_mistake_in_a_drop_in_names_that_file(tmp_path, drop_ins):
    (drop_ins / "10-a.toml").write_text("gamma = 0")
    with pytest.raises(ConfigError, match=r"10-a\.toml: gamma"):
        load(tmp_path, "")


def test_check_config_shows_where_each_value_came_from(tmp_path, drop_ins):
    load(tmp_path, "mode = 'adapt'")
    output = ctl("check-config", tmp_path / "my.toml").stdout
    rows = [line.split() for line in output.splitlines()]
    assert ["gamma", f"{drop_ins}/20-b.toml", "20"] in rows
    assert ['networks."Home".mode', f"{drop_ins}/10-a.toml", '"awake"'] in rows
    assert ["mode", f"{tmp_path}/my.toml", '"adapt"'] in rows
    assert ["battery_gamma", "default", "3"] in rows
    assert "30-c.conf is not read" in output
