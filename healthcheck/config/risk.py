"""Settings for the risk model, and a site's own rules."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from collectors.counters import COUNTERS
from healthcheck.config.section import Section


class SiteRule(Section):
    name: str = Field(
        pattern=r"^\S[^\x00-\x1f]*$",
        max_length=80,
        description="The rule's name, as the report shows it.",
    )
    counter: str = Field(description=f"The counter to test. One of: {', '.join(COUNTERS)}.")
    above: int | None = Field(
        None, ge=0, lt=2**63, description="The rule applies when the counter is more than this."
    )
    below: int | None = Field(
        None,
        gt=0,
        lt=2**63,
        description="Instead of `above`: the rule applies when the counter is less than this.",
    )
    within_days: int | None = Field(
        None,
        ge=1,
        le=3650,
        description="If set, `above` is compared with the counter's rise over this many days.",
    )
    drive_model: str = Field(
        "*",
        min_length=1,
        description="The rule applies only to this drive model, as `healthcheck disks` shows it. "
        "It can be a pattern such as 'ST4000*'.",
    )
    action: Literal["replace", "watch"] = Field(
        "replace",
        description="`replace` lists the disk at once, even if the week's capacity is used up. "
        "`watch` keeps it on the watch list.",
    )

    @field_validator("counter")
    @classmethod
    def _is_known(cls, counter: str) -> str:
        if counter not in COUNTERS:
            raise ValueError(f"unknown counter; choose from {', '.join(COUNTERS)}")
        return counter

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give one of `above` and `below`")
        if self.within_days and self.above is None:
            raise ValueError("`within_days` measures a rise, so it needs `above`")
        return self


class ModelSettings(Section):
    method: Literal["intensity", "paper", "scorecard", "starter"] = Field(
        "intensity",
        description="`intensity` is the full model. `scorecard` leaves out its resampled forests. "
        "`starter` learns nothing from your fleet. `paper` is the published method, whose scores "
        "are not probabilities.",
    )
    seed: int = Field(
        0,
        ge=0,
        lt=2**32,
        description="The random seed. The same data and seed give the same scores.",
    )
    rules: tuple[SiteRule, ...] = Field(
        (), description="Your own rules. They can add a disk to a list, but never remove one."
    )

    @field_validator("rules")
    @classmethod
    def _have_their_own_names(cls, rules: tuple[SiteRule, ...]) -> tuple[SiteRule, ...]:
        for name, uses in Counter(rule.name for rule in rules).items():
            if uses > 1:
                raise ValueError(f"{uses} rules are named {name!r}")
        return rules
