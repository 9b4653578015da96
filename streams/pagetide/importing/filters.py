"""Other tools' selectors and patterns, in pagetide's spelling."""

import re

_JQ_STEP = re.compile(
    r"""\.([A-Za-z_]\w*)\?? | \.?\[(-?\d*|"[^"\\]*")\]\?? | \.("[^"\\]*") | \s*\|\s*""", re.VERBOSE
)
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")


def from_jq(program: str) -> str | None:
    """Only a program that is a plain path.

    >>> from_jq('.items[] | .["unit price"]'), from_jq(".items | length")
    ('$.items[*]["unit price"]', None)
    """
    if _JQ_STEP.sub("", program.strip()) not in ("", "."):
        return None
    steps = (step for step in _JQ_STEP.finditer(program) if step.lastindex)
    return "$" + "".join(f".{s[1]}" if s[1] else f"[{s[2] or s[3] or '*'}]" for s in steps)


def from_xpath(path: str) -> str:
    """
    >>> from_xpath("//main"), from_xpath("id('main')")
    ('//main', "xpath:id('main')")
    """
    return path if (path := path.strip()).startswith(("/", "(")) else f"xpath:{path}"


def literal(text: str) -> str:
    """Unlike re.escape, it leaves spaces readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)
