import pytest

from noansatz.data.errors import InputError
from noansatz.data.readers.read import read


@pytest.fixture
def saved(tmp_path):
    """Write a file, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def refusal():
    """The message with which `read` refuses something."""

    def message(source, **options):
        with pytest.raises(InputError) as caught:
            read(source, **options)
        return str(caught.value)

    return message
