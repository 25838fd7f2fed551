"""The version bounds in pyproject.toml suit the devices that the manual names."""

import re

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from device_tests.conftest import ROOT

tomllib = pytest.importorskip("tomllib", reason="needs Python 3.11")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CORE = [Requirement(line) for line in PROJECT["dependencies"]]
TRAIN = [Requirement(line) for line in PROJECT["optional-dependencies"]["train"]]


def pip_keeps(package, version):
    """pip lets an installed pre-release stay if it is within the bounds."""
    [requirement] = (each for each in CORE + TRAIN if each.name == package)
    return requirement.specifier.contains(version, prereleases=True)


@pytest.mark.parametrize(
    ("package", "version"),
    [("torch", "2.5.0a0+872d972e41.nv24.08"), ("numpy", "1.26.1"), ("transformers", "4.57.6")],
)
def test_pip_keeps_what_jetpack_6_needs(package, version):
    assert pip_keeps(package, version)


def test_only_the_onnxruntime_versions_that_crash_on_arm_boards_are_left_out():
    versions = ["1.20.1", "1.21.0", "1.21.1", "1.22.0", "1.22.1", "1.23.0"]
    assert [each for each in versions if not pip_keeps("onnxruntime", each)] == ["1.21.0", "1.22.0"]


def test_the_hub_client_is_declared_and_may_be_one_that_termux_can_install():
    assert pip_keeps("huggingface_hub", "0.30.2")


def test_the_oldest_versions_that_are_tested_are_the_cores_lower_bounds():
    pins = re.findall(r"(\S+)==(\S+)", (ROOT / "device_tests/oldest.txt").read_text("utf-8"))
    oldest = {canonicalize_name(package): Version(version) for package, version in pins}
    for requirement in CORE:
        [lowest] = (bound.version for bound in requirement.specifier if bound.operator == ">=")
        assert oldest[canonicalize_name(requirement.name)] == Version(lowest)


def test_the_serve_extra_brings_all_that_the_guide_to_home_assistant_needs():
    names = {Requirement(line).name for line in PROJECT["optional-dependencies"]["serve"]}
    assert names >= {"hassil", "home-assistant-intents", "wyoming"}
