"""Settings for the plan and the report."""

from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field

from healthcheck.config.section import Section


class PlanSettings(Section):
    weekly_capacity: int | None = Field(
        None,
        ge=1,
        description="How many preventive swaps your team can make in a week. Further disks go to "
        "the backlog, but failed and urgent disks are always listed. Default: one for each 500 "
        "disks, and at least 20.",
    )
    cost_ratio: float = Field(
        10,
        gt=1,
        description="How many planned swaps cost as much as one unplanned failure. A disk is "
        "listed when its 30-day risk reaches 1 in this many, so 10 means 10%.",
    )
    stale_hours: int = Field(
        48, ge=1, description="A disk that has not been read for this many hours is stale."
    )
    overdue_days: int = Field(
        14, ge=1, description="An advised swap is overdue after this many days."
    )
    hot_hdd_c: int = Field(
        55, description="A hard disk that reaches this many °C raises a finding."
    )
    hot_ssd_c: int = Field(70, description="An SSD that reaches this many °C raises a finding.")


class ReportSettings(Section):
    name: str = Field("Storage health", description="The title of the report and the dashboard.")
    logo: Path | None = Field(None, description="A PNG, JPEG or SVG file for page one.")
    paper: Literal["A4", "Letter"] = Field("A4", description="Paper size: A4 or Letter.")
    currency: str = Field(
        "", max_length=8, description="The name of the currency that costs are in, such as EUR."
    )
    templates: Path | None = Field(
        None, description="A folder whose templates override the built-in ones of the same name."
    )
    dashboard_url: str | None = Field(
        None,
        pattern=r"^https?://[^\s<>\"]+$",
        description="Where readers reach the dashboard. Links in the PDF and the mail use it.",
    )


class EnclosureSettings(Section):
    array: str = Field("*", description="The array's name, or a pattern such as 'ams-*'.")
    id: str = Field("*", description="The enclosure's id as the hardware reports it, or a pattern.")
    name: str | None = Field(None, description="The label on the chassis.")
    slot_offset: int = Field(
        0,
        description="A number to add to each reported slot. Use 1 if the chassis counts from 1 and "
        "SES counts from 0. It applies to slots from an imported file only if `array` or `id` is "
        "an exact name and not a pattern.",
    )


class StockSettings(Section):
    interface: Literal["SATA", "SAS", "NVMe"] = Field(description="SATA, SAS or NVMe.")
    medium: Literal["hdd", "ssd"] | None = Field(
        None, description="hdd or ssd. Default: ssd for NVMe, and hdd for the others."
    )
    capacity_tb: float = Field(gt=0, description="The capacity in TB as sold, such as 12 or 3.84.")
    count: int = Field(ge=0, description="Spares on the shelf.")
    counted_on: date | None = Field(
        None, description="The day they were counted. Swaps since then are subtracted."
    )
    site: str | None = Field(
        None,
        description="The site that keeps them. Default: they serve every site with no such stock.",
    )
    on_order: int = Field(0, ge=0, description="Spares that are ordered and have not arrived.")
    unit_cost: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="The current price of one, for the fleet review. Default: the inventory's "
        "latest prices.",
    )
