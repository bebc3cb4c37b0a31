"""The settings, and the TOML files that hold them."""

import difflib
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from wifiadapt.names import Mode, ProfileWish, printable

DEFAULT_PATH = Path("/etc/wifiadapt/config.toml")
MAX_FILE_BYTES = 65_536
MAX_DROP_INS = 100
MAX_TIMES = 32

Gamma = Annotated[float, Field(ge=0.01, le=10_000)]
Milliseconds = Annotated[float, Field(ge=10, le=60_000)]
Times = Annotated[list[Milliseconds], Field(min_length=1, max_length=MAX_TIMES)]
# The kernel's rule for a device name, which also keeps one safe as part of a path.
InterfaceName = Annotated[str, Field(pattern=r"^[^/:\s]{1,15}$")]

NetworkName = Annotated[str, Field(min_length=1, max_length=128)]  # 32 bytes, each as an escape

_MODES_ALLOWED, _PROFILES_ALLOWED = (
    " or ".join(", ".join(map(json.dumps, get_args(words))).rsplit(", ", 1))
    for words in (Mode, ProfileWish)
)
_PROFILE_GAMMAS = ("battery_gamma", "responsive_gamma")
_GAMMA_ALLOWED = "a number from 0.01 to 10000"
_TIMES_ALLOWED = f"a list of 1 to {MAX_TIMES} numbers, each from 10 to 60000"


class ConfigError(Exception):
    """A configuration file cannot be used; the message says why."""


class _Section(BaseModel):
    # Each field's description says what is allowed, for the error message.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Paper(_Section):
    """Settings of the paper's loss alone."""

    gamma: float = Field(default=1e-7, gt=0, le=1, description="a number above 0, up to 1")


class Network(_Section):
    """What differs on one network."""

    mode: Mode | None = Field(default=None, description=_MODES_ALLOWED)
    profile: ProfileWish | None = Field(default=None, description=_PROFILES_ALLOWED)
    gamma: Gamma | None = Field(default=None, description=_GAMMA_ALLOWED)


class Config(_Section):
    """Every setting, with its default."""

    profile: ProfileWish = Field(default="auto", description=_PROFILES_ALLOWED)
    gamma: Gamma = Field(default=30, description=f"{_GAMMA_ALLOWED} (the paper's γ is paper.gamma)")
    battery_gamma: Gamma = Field(default=3, description=_GAMMA_ALLOWED)
    responsive_gamma: Gamma = Field(default=300, description=_GAMMA_ALLOWED)
    loss: Literal["radio", "paper"] = Field(default="radio", description='"radio" or "paper"')
    mode: Mode = Field(default="auto", description=_MODES_ALLOWED)
    interfaces: list[InterfaceName] = Field(
        default=[], description='a list of interface names, such as ["wlan0"]'
    )
    polling_times_ms: Times = Field(
        default=[100, 200, 300, 400, 500, 600, 700, 800, 900, 1000], description=_TIMES_ALLOWED
    )
    hold_times_ms: Times = Field(
        default=[100, 300, 500, 800, 1200, 2000, 4000, 8000], description=_TIMES_ALLOWED
    )
    skip_dtim: bool = Field(default=False, description="true or false")
    vendor_controls: bool = Field(default=True, description="true or false")
    on_mains: Literal["awake", "adapt"] = Field(default="awake", description='"awake" or "adapt"')
    paper: Paper = Field(default=Paper(), description="a [paper] table")
    networks: dict[NetworkName, Network] = Field(
        default={}, description='a table for each network, such as [networks."Home"]'
    )

    def network(self, ssid: str | None) -> Network:
        """A network's table. Its name may be spelled with the escapes that status shows."""
        tables = {printable(name): table for name, table in self.networks.items()}
        return tables.get(printable(ssid or ""), Network())

    def gamma_of(self, profile: ProfileWish, network: Network | None = None) -> float:
        """The γ of a profile. Balanced and steady share `gamma`, which a network may override."""
        others = {"battery": self.battery_gamma, "responsive": self.responsive_gamma}
        return others.get(profile) or (network and network.gamma) or self.gamma


def with_gamma(config: Config, gamma: float) -> Config:
    """With this γ for the loss in use, whatever the profile."""
    change = {"paper": {"gamma": gamma}} if config.loss == "paper" else {"gamma": gamma}
    config = _validated(config.model_dump() | change, "--gamma")
    return config.model_copy(update=dict.fromkeys(_PROFILE_GAMMAS, config.gamma))


def config_files(path: Path | None) -> list[Path]:
    """A file, by default the service's if it exists, and then the drop-ins beside it."""
    if path and not path.stem:
        raise ConfigError(f"{path}: Is a directory")
    folder = (path or DEFAULT_PATH).with_suffix(".d")
    try:
        first = [path] if path else [DEFAULT_PATH] * DEFAULT_PATH.exists()
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise ConfigError(f"{error.filename}: {error.strerror}") from error
    # An editor's lock and backup files are hidden, or end otherwise.
    drop_ins = [each for each in entries if each.suffix == ".toml" and each.name[0] != "."]
    if len(drop_ins) > MAX_DROP_INS:
        raise ConfigError(f"{folder}: more than the limit of {MAX_DROP_INS} files")
    return first + drop_ins


def load_config(path: Path | str | None) -> Config:
    return load_with_sources(None if path is None else Path(path))[0]


def load_with_sources(path: Path | None) -> tuple[Config, dict[tuple[str, ...], Path]]:
    """The settings, and for each key that is set the file that set it last."""
    merged: dict[str, Any] = {}
    sources = {}
    for file in config_files(path):
        for key, value in flattened(_read(file).model_dump(exclude_unset=True)):
            table = merged
            for name in key[:-1]:
                table = table.setdefault(name, {})
            table[key[-1]], sources[key] = value, file
    return Config.model_validate(merged), sources


def flattened(table: dict[str, Any], *above: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, *above, name)
        elif value is not None:
            yield (*above, name), value


def spelled(key: tuple[str, ...]) -> str:
    """A key's dotted name, as TOML would spell it."""
    if key[0] == "networks" and key[1:]:
        key = key[0], json.dumps(key[1], ensure_ascii=False), *key[2:]
    return ".".join(key)


def _read(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError(f"{path}: larger than the limit of {MAX_FILE_BYTES} bytes")
        return _validated(tomllib.loads(content.decode("utf-8-sig")), path)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from error


def _validated(table: dict[str, Any], source: object) -> Config:
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        mistakes = dict.fromkeys(_explain(mistake) for mistake in error.errors())
        raise ConfigError(f"{source}: {'; '.join(mistakes)}") from error


def _explain(mistake: ErrorDetails) -> str:
    names = tuple(part for part in mistake["loc"] if isinstance(part, str))
    if names[0] == "networks" and names[2:] == ("[key]",):  # pydantic's word for a bad name
        names = names[:2]
    key, value = spelled(names), mistake["input"]
    if names[0] == "networks" and len(names) == 2:
        names = names[:1]
    in_table = len(names) > 1
    fields = (Config if not in_table else Paper if names[0] == "paper" else Network).model_fields
    if names[-1] in fields:
        quoted = isinstance(value, str) and mistake["type"] in ("float_type", "bool_type")
        allowed = f"{fields[names[-1]].description}{', without quotes' * quoted}"
        return f"{key}: {value!r:.60} is not allowed; use {allowed}"
    if names[-1] in Config.model_fields:
        return f"{key}: unknown key; move {names[-1]} above the [{spelled(names[:-1])}] line"
    similar = difflib.get_close_matches(names[-1].lower(), fields, n=1)
    hint = f" (did you mean {similar[0]}?)" if similar else ""
    return f"{key}: unknown key{hint}; the keys are {', '.join(fields)}"
