"""Every setting, described once. The environment wins over config.toml, which wins over the defaults."""

import json
import os
import re
import tomllib
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationError,
)
from pydantic.fields import FieldInfo
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from beckmann_agent.errors import UsageError
from beckmann_agent.places import absolute, default_state_dir
from beckmann_agent.places import config_file as config_file
from beckmann_agent.places import xdg_home as xdg_home
from beckmann_agent.storage.text import UndecodableError, read_text

ENV_PREFIX = "BECKMANN_"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AMOUNT = re.compile(
    r"(\d+(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)"
)


def as_seconds(value: object) -> object:
    """Read `90s`, `1h 30m` and `7 days` as seconds. Pydantic reads `01:30:00` and ISO 8601's `PT1H`."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if text.startswith("p") or text.count(":") == 2:  # `01:30` could be hours or minutes
        with suppress(ValidationError):
            return TypeAdapter(timedelta).validate_python(text.upper()).total_seconds()
    if re.search(r"[\d\s]M(?![A-Za-z])", value) and not re.search(r"\d\s*[hs]|^pt", text):
        raise ValueError('"M" could be months or minutes; write "15m" for minutes, or "30d"')
    text = re.sub(r"^(\d+):(\d\d):(\d\d)$", r"\1h\2m\3s", text)  # `00:90:00` is no time of day, but clear
    text = re.sub(r"^pt|^p(?![\d.]+\s*m)", "", text)  # `P1H` is not quite ISO 8601, but clear
    if not text or _AMOUNT.sub("", text).strip():
        return value
    return sum(float(number) * _UNITS[unit if unit == "ms" else unit[0]] for number, unit in _AMOUNT.findall(text))


def _path_list(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [part for part in value.split(os.pathsep) if part]


def _found_in_place() -> dict[str, Path]:
    """Some releases of the self-improving skill keep their folder in another place."""
    usual, other = Path.home() / "self-improving", Path.home() / "Clawic/data/self-improving"
    return {"memory_dir": other} if other.is_dir() and not os.path.lexists(usual) else {}


Seconds = Annotated[float, BeforeValidator(as_seconds), Field(ge=0, le=1e9)]
Interval = Annotated[Seconds, Field(gt=0)]
Place = Annotated[Path, AfterValidator(absolute)]


class ModelSettings(BaseModel):
    """The language model that writes the prose."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)

    backend: Literal["embedded", "openai", "anthropic", "none"] = Field(
        default="embedded",
        description="`embedded` (on this CPU), `openai` (any compatible server), `anthropic` or `none`.",
    )
    name: str = Field(
        default="",
        description="The model's name; for `embedded`, a Hugging Face id or a folder (empty: Granite 3.3 2B).",
    )
    base_url: str = Field(default="", description="The server's address, such as http://localhost:11434/v1 for Ollama.")
    api_key: SecretStr = Field(default=SecretStr(""), description="The server's key, if it needs one.")
    concurrency: int = Field(default=1, ge=1, le=256, description="How many answers are written at once.")
    window: int = Field(
        default=0, ge=0, description="The model's context window in tokens; 0 lets the back end choose."
    )
    timeout: Interval = Field(default=120, description="How long a server may stay silent before the call fails.")
    deadline: Interval = Field(default=900, description="The longest that one model call may take in all.")
    idle_unload: Interval = Field(
        default=300, description="Idle time after which local models are released from memory."
    )


class Settings(BaseSettings):
    """Build one with `load_settings`, which also reads config.toml and explains mistakes."""

    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    inbox_dir: Place = Field(default=Path("~/beckmann/inbox"), description="Where you drop questions.")
    outbox_dir: Place = Field(
        default=Path("~/beckmann/outbox"), description="Where offers, answers and reports appear."
    )
    memory_dir: Place = Field(default=Path("~/self-improving"), description="Tiered memory, shared with other agents.")
    workspace_dir: Place = Field(
        default=Path("~/beckmann/workspace"), description="SOUL.md, USER.md, daily notes, personas."
    )
    note_dirs: Annotated[list[Place], NoDecode, BeforeValidator(_path_list)] = Field(
        default=[], description="Folders that are searched and never written: a vault, documents."
    )
    exclude: Annotated[list[str], NoDecode, BeforeValidator(_path_list)] = Field(
        default=[], description="Globs, as in .gitignore, for files and folders that are not searched."
    )
    state_dir: Place = Field(
        default_factory=default_state_dir,
        description="The question ledger, use counts, undo journal and search index.",
    )
    cache_dir: Place = Field(
        default_factory=lambda: xdg_home("XDG_CACHE_HOME", ".cache") / "beckmann",
        description="Models and graph embeddings.",
    )
    graph: str = Field(
        default="",
        description="A graph file, skill folder, folder of notes or URL. Empty: the installed skill, else the starter.",
    )
    graph_token: SecretStr = Field(default=SecretStr(""), description="The bearer token for a graph URL.")
    hot_limit: int = Field(default=100, ge=10, description="The most lines that a hot memory file may have.")
    memory_quiet: Seconds = Field(
        default=30, description="Time without an outside save before a memory file is tidied."
    )
    decay: Literal["own", "all"] = Field(
        default="own", description="`own` asks before other writers' unused entries decay; `all` moves them unasked."
    )
    settle_time: Seconds = Field(default=1, description="How long an inbox file must stay unchanged before it is read.")
    rescan_interval: Interval = Field(
        default=10, description="How often folders are read again, in case events were missed."
    )
    offer_timeout: Interval = Field(default=86400, description='When an unanswered offer is taken as "maybe later".')
    flush_interval: Interval = Field(default=3600, description="How often new exchanges go to the daily note.")
    checkin_interval: Interval = Field(default=3600, description="How often the daemon checks and repairs itself.")
    heartbeat_interval: Interval = Field(default=604800, description="How often memory is reviewed and audited.")
    transcripts: Annotated[list[Place], NoDecode, BeforeValidator(_path_list)] = Field(
        default=[], description="Other agents' transcripts to follow: files, folders or glob patterns."
    )
    transcript_window: int = Field(
        default=0, ge=0, description="Their context window in tokens, where they do not state it; 0 goes by the model."
    )
    recall_budget: int = Field(
        default=6000,
        ge=0,
        le=9500,
        description="The most characters of notes that a coding agent is given at the start of a conversation.",
    )
    embedder: str = Field(
        default="", description="A Hugging Face id or folder for the sentence embedder; `none` matches words."
    )
    graph_embedder: str = Field(
        default="",
        description="The same for the English encoder that matches questions to the graph; `none` uses `embedder`.",
    )
    reranker: str = Field(
        default="", description="A Hugging Face id or folder for the search reranker; `none` turns it off."
    )
    verifier: str = Field(
        default="", description="The same for the model that checks reworded questions and claims about the graph."
    )
    notifications: bool = Field(
        default=False, description="Show a desktop notification when an offer or answer arrives."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="How much the daemon logs."
    )
    model: ModelSettings = Field(default_factory=ModelSettings)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _found_in_place() | read_config())


def read_config() -> dict[str, Any]:
    """The values in config.toml. Read here because pydantic's own TOML source takes only UTF-8 without a BOM."""
    path = config_file()
    if not path.exists():
        return {}
    try:
        return tomllib.loads(read_text(path).replace("\xa0", " "))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.", "Make it a file that you may read.") from None
    except UndecodableError as error:
        raise UsageError(f"{path} cannot be read. {error.reason}", error.remedy) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", 'Write `key = "value"`, with text in quotes.') from None


def load_settings(**overrides: Any) -> Settings:
    try:
        settings = Settings(**overrides)
    except ValidationError as error:
        mistakes = (_explain(found["loc"], found["type"], found["msg"]) for found in error.errors(include_input=False))
        raise UsageError("\n".join(mistakes), "Correct or remove it; `beckmann config` lists the settings.") from None
    except SettingsError:
        raise UsageError(f"{ENV_PREFIX}MODEL is not a setting.", f"Use {ENV_PREFIX}MODEL__NAME.") from None
    for key in ("outbox_dir", "memory_dir", "workspace_dir", "state_dir", "cache_dir"):
        if getattr(settings, key).resolve() == settings.inbox_dir.resolve():
            raise UsageError(
                f"Setting {key} ({origin(key)}) is the same folder as inbox_dir ({origin('inbox_dir')}).",
                "Give the inbox a folder of its own: every file in it is taken as a question.",
            )
    return settings


def setting_fields() -> dict[str, FieldInfo]:
    """Every setting by its dotted key."""
    own = {key: field for key, field in Settings.model_fields.items() if key != "model"}
    return own | {f"model.{key}": field for key, field in ModelSettings.model_fields.items()}


def env_name(key: str) -> str:
    return ENV_PREFIX + key.upper().replace(".", "__")


def origin(key: str) -> str:
    """Where a setting's value comes from: its variable, the config file or `default`."""
    if any(name.upper() == env_name(key) and value for name, value in os.environ.items()):
        return f"environment variable {env_name(key)}"
    table: Any = read_config()
    for part in key.split("."):
        if not isinstance(table, dict) or part not in table:
            return "default"
        table = table[part]
    return str(config_file())


def _explain(location: tuple[int | str, ...], kind: str, message: str) -> str:
    key = ".".join(part for part in location if isinstance(part, str))
    place = "the arguments" if origin(key) == "default" else origin(key)
    if kind == "extra_forbidden":
        from difflib import get_close_matches

        near = get_close_matches(key, setting_fields(), n=1)
        return f"Unknown setting {key} in {place}." + (f" Did you mean {near[0]}?" if near else "")
    if kind == "float_parsing":
        message = 'Input should be seconds, or a duration such as "90s", "15m" or "7d"'
    return f"Bad setting {key} in {place}: {message.removeprefix('Value error, ')}."
