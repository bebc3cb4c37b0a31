"""The settings, and the TOML file that holds them."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

DEFAULT_PATH = Path("/etc/wifiadapt/config.toml")
MAX_FILE_BYTES = 65_536
MAX_TIMES = 32

Mode = Literal["auto", "adapt", "awake", "pause"]
Milliseconds = Annotated[float, Field(ge=10, le=60_000)]
Times = Annotated[list[Milliseconds], Field(min_length=1, max_length=MAX_TIMES)]
# The kernel's rule for a device name, which also keeps one safe as part of a path.
InterfaceName = Annotated[str, Field(pattern=r"^[^/:\s]{1,15}$")]

_TIMES_ALLOWED = f"a list of 1 to {MAX_TIMES} numbers, each from 10 to 60000"


class ConfigError(Exception):
    """A configuration file cannot be used; the message says why."""


class _Section(BaseModel):
    # Each field's description says what is allowed, for the error message.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Paper(_Section):
    """Settings of the paper's loss alone."""

    gamma: float = Field(default=1e-7, gt=0, le=1, description="a number above 0, up to 1")


class Config(_Section):
    """Every setting, with its default."""

    gamma: float = Field(
        default=30,
        ge=0.01,
        le=10_000,
        description="a number from 0.01 to 10000 (the paper's γ is paper.gamma)",
    )
    loss: Literal["radio", "paper"] = Field(default="radio", description='"radio" or "paper"')
    mode: Mode = Field(default="auto", description='"auto", "adapt", "awake" or "pause"')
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


def load_config(path: Path | None) -> Config:
    """Read a file. With no path, read the default file if there is one."""
    if path is None:
        return load_config(DEFAULT_PATH) if DEFAULT_PATH.exists() else Config()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError(f"{path}: larger than the limit of {MAX_FILE_BYTES} bytes")
        return Config.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValidationError as error:
        mistakes = dict.fromkeys(_explain(mistake) for mistake in error.errors())
        raise ConfigError(f"{path}: {'; '.join(mistakes)}") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from error


def _explain(mistake: ErrorDetails) -> str:
    names = [part for part in mistake["loc"] if isinstance(part, str)]
    key = ".".join(names)
    fields = (Paper if len(names) > 1 else Config).model_fields
    if names[-1] in fields:
        value, allowed = mistake["input"], fields[names[-1]].description
        quoted = isinstance(value, str) and mistake["type"] in ("float_type", "bool_type")
        return f"{key}: {value!r:.60} is not allowed; use {allowed}{', without quotes' * quoted}"
    if names[-1] in Config.model_fields:
        return f"{key}: unknown key; move {names[-1]} above the [paper] line"
    similar = difflib.get_close_matches(names[-1].lower(), fields, n=1)
    hint = f" (did you mean {similar[0]}?)" if similar else ""
    return f"{key}: unknown key{hint}; the keys are {', '.join(fields)}"
