"""Reads the commands and files out of a deployment guide, so that the lab runs what it says."""

import re
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from lab.errors import LabError

GUIDE = "docs/deployment.md"
# The values that every reader must fill in. The lab changes no other word of a guide.
FILLED_IN = {
    "HOSTS": "/root/hosts.ini",
    "NAME": "ana",
    "DASHBOARD": "health.example.org",
    "TLS_CERTIFICATE": "/root/certificate.pem",
    "TLS_KEY": "/root/key.pem",
    # The guest is the only storage host. Ansible and healthcheck.toml write a range differently.
    "ams-[01:40]": "ams-01",
    "ams-[01-40]": "ams-01",
}
_BLANKS = re.compile("|".join(rf"(?<!\w){re.escape(blank)}(?!\w)" for blank in FILLED_IN))


@dataclass(frozen=True, slots=True)
class GuideBlock:
    """A fenced block with its blanks filled in, and the nearest heading above it."""

    heading: str
    language: str
    text: str


@dataclass(frozen=True, slots=True)
class Guide:
    blocks: tuple[GuideBlock, ...]

    @classmethod
    def parse(cls, markdown: str) -> "Guide":
        heading, blocks = "", []
        for before, token in pairwise(MarkdownIt().parse(markdown)):
            if before.type == "heading_open":
                heading = token.content
            elif token.type == "fence":
                text = _BLANKS.sub(lambda blank: FILLED_IN[blank[0]], token.content)
                blocks.append(GuideBlock(heading, token.info, text))
        return cls(tuple(blocks))

    def under(self, heading: str) -> list[GuideBlock]:
        if found := [block for block in self.blocks if block.heading == heading]:
            return found
        raise LabError(f"{GUIDE} has no commands under the heading {heading!r}")
