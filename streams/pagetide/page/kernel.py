"""The compiled kernel, or None where pagetide was installed with no C compiler.

Its source is in native/. It only saves time: without it, the callers use twins in Python that give
the same results, and parse what the gate would have settled.
"""

try:
    from pagetide.page import _kernel as compiled
except ImportError:
    compiled = None  # type: ignore[assignment]

__all__ = ["compiled"]
