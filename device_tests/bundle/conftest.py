import pytest

from device_tests.bundle.slotted import taught_slots


@pytest.fixture(scope="session")
def slotted():
    """A learner with every kind of slot. Tests only ask it."""
    with taught_slots() as learner:
        yield learner


@pytest.fixture(scope="session")
def slotted_bundle(slotted, tmp_path_factory):
    """The folder of `slotted`'s export. Tests only read it."""
    folder = tmp_path_factory.mktemp("slotted")
    slotted.export(folder)
    return folder
