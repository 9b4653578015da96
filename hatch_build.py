"""Compiles the kernel where that is possible. Without it pagetide is slower, and gives the same."""

import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_KERNEL = "pagetide/page/_kernel"


class KernelHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        name = _KERNEL + sysconfig.get_config_var("EXT_SUFFIX")
        built = Path(self.root, "streams", name)
        sources = sorted(built.with_name("native").glob("*.c"))
        built.unlink(missing_ok=True)
        link, shared = (sysconfig.get_config_var(key) or "" for key in ("LDSHARED", "CCSHARED"))
        options = [
            "-O2",
            "-DNDEBUG",
            "-fvisibility=hidden",
            f"-I{sysconfig.get_path('include')}",
            *map(str, sources),
            "-o",
            str(built),
        ]
        try:
            subprocess.run([*shlex.split(f"{link} {shared}"), *options], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"pagetide's kernel was not compiled: {error}")
            return
        if version != "editable":
            build_data["force_include"][str(built)] = name
            build_data.update(pure_python=False, infer_tag=True)
