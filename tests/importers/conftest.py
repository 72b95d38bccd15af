import shutil
import subprocess
from pathlib import Path

import pytest
from importing import ONEFLOW_PYTHON, TENSORFLOW_PYTHON, environment

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_models(python, script, folder):
    subprocess.run([python, "-B", HERE / script], cwd=folder, env=environment(folder), check=True)
    return folder


@pytest.fixture(scope="session")
def tensorflow_models(tmp_path_factory):
    return make_models(TENSORFLOW_PYTHON, "make_tensorflow_models.py", tmp_path_factory.mktemp("tensorflow"))


@pytest.fixture(scope="session")
def oneflow_models(tmp_path_factory):
    return make_models(ONEFLOW_PYTHON, "make_oneflow_models.py", tmp_path_factory.mktemp("oneflow"))


@pytest.fixture
def oneflow_file():
    """A copy in the scratch folder, where a test notices anything that is written beside it."""
    return Path(shutil.copytree(HERE / "oneflow_project", "project"), "graphs.py")
