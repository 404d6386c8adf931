import pytest

from tests.search.folder import Folder


@pytest.fixture
def folder(settings, tmp_path):
    folder = Folder(settings, tmp_path / "notes")
    yield folder
    for index in folder.opened:
        index.close()
