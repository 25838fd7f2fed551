import pytest

from device_tests.bundle.conftest import slotted, slotted_bundle  # noqa: F401
from device_tests.clients import Java
from device_tests.conftest import need
from device_tests.released import unpack


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    need("javac", "mvn")
    return Java(tmp_path_factory.mktemp("java"))


@pytest.fixture(scope="session")
def released_bundle(tmp_path_factory):
    return unpack("bundle-1", tmp_path_factory.mktemp("released"))
