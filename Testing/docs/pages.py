"""The manual's examples, links and headings.

A comment on the line above a fenced example, which a reader does not see, says how it is tested:
`<!-- not run: REASON -->`, or `<!-- saved as: NAME -->` for a file that the page's other examples use.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_FENCED = re.compile(
    r"^(?:<!-- (?:not run: (?P<not_run>[^\n]+)|saved as: (?P<saved_as>\S+)) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    not_run: str | None
    saved_as: str | None

    def commands(self):
        """The words of each line of a shell example."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def examples(markdown):
    return [Example(*match.group("language", "text", "not_run", "saved_as")) for match in _FENCED.finditer(markdown)]


def inline_code(markdown):
    return re.findall(r"`([^`]+)`", _FENCED.sub("", markdown))


def relative_links(markdown):
    """Each as `(path, anchor)`; either may be empty."""
    targets = re.findall(r"\]\(([^)\s]+)\)", _FENCED.sub("", markdown))
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors(markdown):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.+)$", _FENCED.sub("", markdown), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
