import os

import pytest
from hypothesis import HealthCheck, settings

from pagetide.page import kernel

pytest_plugins = [
    "tests.support.browser",
    "tests.support.kafka",
    "tests.support.s3",
    "tests.support.secured",
    "tests.support.analyzed",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    # Compressed bytes can hold the time, and parallel workers must agree on each test's name.
    return argname if isinstance(val, bytes) and not val.isascii() else None


@pytest.fixture(scope="session")
def compiled_kernel():
    if kernel.compiled is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the kernel was not compiled")
