import pytest

from tests.support.inputs import Reading


@pytest.fixture
def read(tmp_path):
    """Reads the given contents, each as a file whose name tells nothing."""

    def run(*contents, **options):
        paths = [tmp_path / f"input-{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Reading(*paths, **options)

    return run
