"""The whole configuration file, and every error in it at once."""

import tomllib
from functools import cached_property
from pathlib import Path

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from collectors.errors import HealthcheckError
from healthcheck.config.arrays import ArrayDefaults, ArraySettings, CollectSettings
from healthcheck.config.channels import ChatSettings, WebhookSettings, by_name
from healthcheck.config.fleet import check_fleet
from healthcheck.config.mail import EmailSettings
from healthcheck.config.plan import EnclosureSettings, PlanSettings, ReportSettings, StockSettings
from healthcheck.config.risk import ModelSettings
from healthcheck.config.section import Section
from healthcheck.config.service import ScheduleSettings
from healthcheck.config.web import WebSettings


class ConfigError(HealthcheckError):
    """healthcheck.toml cannot be used."""


class Settings(Section):
    array_defaults: ArrayDefaults = Field(
        default_factory=ArrayDefaults,
        description="Settings for every array. An array can override any of them.",
    )
    arrays: tuple[ArraySettings, ...] = Field(
        (), description="One table for each array. It can also have any key of [array_defaults]."
    )
    collect: CollectSettings = Field(
        default_factory=CollectSettings, description="Polling of the whole fleet."
    )
    model: ModelSettings = Field(default_factory=ModelSettings, description="The risk model.")
    plan: PlanSettings = Field(
        default_factory=PlanSettings, description="Which disks are listed for replacement."
    )
    report: ReportSettings = Field(
        default_factory=ReportSettings,
        description="The appearance of the report and the dashboard.",
    )
    enclosures: tuple[EnclosureSettings, ...] = Field(
        (),
        description="Chassis labels and slot numbering. The first table that matches is used.",
    )
    stock: tuple[StockSettings, ...] = Field((), description="Spare disks on the shelf.")
    email: EmailSettings = Field(
        default_factory=EmailSettings, description="Mail, and who receives it."
    )
    chat: tuple[ChatSettings, ...] = Field(
        (), description="Chat channels, each with an Apprise address such as slack://A/B/C."
    )
    webhook: tuple[WebhookSettings, ...] = Field(
        (), description="Addresses that get a signed JSON call whenever an advised swap changes."
    )
    schedule: ScheduleSettings = Field(
        default_factory=ScheduleSettings, description="When `serve` and `jobs --run` run each job."
    )
    web: WebSettings = Field(
        default_factory=WebSettings,
        description="The dashboard. Restart `serve` after changing these.",
    )

    @field_validator("arrays")
    @classmethod
    def _fit_together(
        cls, arrays: tuple[ArraySettings, ...], info: ValidationInfo
    ) -> tuple[ArraySettings, ...]:
        check_fleet(arrays, info.data.get("array_defaults") or ArrayDefaults(transport="push"))
        return arrays

    @field_validator("webhook")
    @classmethod
    def _are_told_apart(cls, hooks: tuple[WebhookSettings, ...]) -> tuple[WebhookSettings, ...]:
        # If they were numbered, removing one would hand its calls to the next.
        if len({hook.label for hook in hooks}) < len(hooks):
            raise ValueError("give each webhook a `name` of its own")
        return hooks

    @cached_property
    def fleet(self) -> dict[str, ArraySettings]:
        """Every array by name, with ranges and defaults filled in."""
        return {a.name: a for entry in self.arrays for a in entry.each(self.array_defaults)}

    @cached_property
    def chats(self) -> dict[str, ChatSettings]:
        return by_name("chat", self.chat)

    @cached_property
    def webhooks(self) -> dict[str, WebhookSettings]:
        return by_name("webhook", self.webhook)

    @property
    def array_sites(self) -> dict[str, str | None]:
        """Every array that should be answering, with its site."""
        return {name: array.site for name, array in self.fleet.items()}


def load(path: Path) -> Settings:
    """The settings in a file, or the defaults where there is none."""
    if not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        # Values are left out: one of them could be a secret.
        problems = [
            f"  {_key_path(problem['loc'])}: {_message(problem['type'], problem['msg'])}"
            for problem in error.errors()
        ]
        raise ConfigError("\n".join([f"{path} has errors:", *problems])) from None


def _key_path(location: tuple[int | str, ...]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).lstrip(".") or "(top level)"


def _message(kind: str, text: str) -> str:
    return "unknown setting" if kind == "extra_forbidden" else text.removeprefix("Value error, ")
