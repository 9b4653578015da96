"""Prints constraints that hold each dependency at its lower bound."""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
    for dependency in sum(extras, project["dependencies"]):
        if bound := re.match(r"([\w-]+)>=([\w.]+)", dependency):
            print(f"{bound[1]}=={bound[2]}")
