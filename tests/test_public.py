import pytest

import pagetide


@pytest.mark.parametrize("name", pagetide.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(pagetide, name).__name__ == name
    assert getattr(pagetide, name).__doc__
