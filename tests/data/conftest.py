import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text as a file, byte for byte, and returns the path."""

    def save(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return save
