"""changedetection.io's text comparison on a file of fetch events. Prints the CPU seconds it took.

This runs in the peer's own environment, so it imports nothing of pagetide. Its start is not
counted.
"""

import json
import sys
import time

from changedetectionio import diff, html_tools
from loguru import logger


def main(path: str) -> None:
    logger.remove()
    last: dict[str, tuple[str, str]] = {}
    began = time.process_time()
    with open(path, "rb") as lines:
        for url, body in map(json.loads, lines):
            old_body, old_text = last.get(url, (None, None))
            if body != old_body:
                text = html_tools.html_to_text(body)
                if old_text is not None and text != old_text:
                    diff.render_diff(old_text, text)
                last[url] = body, text
    print(time.process_time() - began)


if __name__ == "__main__":
    main(sys.argv[1])
