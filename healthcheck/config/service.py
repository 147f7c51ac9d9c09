"""Settings for the schedule."""

from datetime import time
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from healthcheck.config.section import Section


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone's name, such as Europe/Amsterdam") from None
    return name


def _wall_clock(value: time) -> time:
    if value.tzinfo:
        raise ValueError("must be a plain time such as 07:00; `timezone` gives its zone")
    return value


_Time = Annotated[time, AfterValidator(_wall_clock)]


class ScheduleSettings(Section):
    timezone: Annotated[str, AfterValidator(_known_zone)] = Field(
        "UTC", description="The time zone of the times below, such as Europe/Amsterdam."
    )
    poll_hours: int = Field(
        6,
        ge=1,
        le=23,
        description="Hours between polls. `safe` needs a poll that is under 24 hours old.",
    )
    report_time: _Time = Field(time(7), description="When the weekly report is issued on Monday.")
    backup_time: _Time = Field(time(2), description="When the daily backup and retention jobs run.")
    backup_folder: Path = Field(
        Path("backups"),
        description="Where daily backups go, relative to the home. Another disk is best.",
    )
    backups_kept: int = Field(
        3, ge=0, description="How many daily backups to keep. 0 turns them off."
    )
    job_timeout: int = Field(
        14_400, ge=1, description="Seconds after which a job is stopped and counts as failed."
    )
