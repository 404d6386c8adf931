import shutil

import pytest


@pytest.fixture
def agent(desk):
    return desk.agent()


@pytest.fixture
def upstream(desk, shared):
    """A workspace as the upstream skill leaves it, with `tech` and `tech-lead`."""
    shutil.copytree(shared / "memory-folders/bastion-personas", desk.workspace, copy_function=shutil.copyfile)
    for folder in (desk.workspace, *desk.workspace.rglob("*/")):
        folder.chmod(0o700)
    return desk.workspace
