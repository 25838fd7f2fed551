"""An aarch64 Python under `qemu-user`, from Debian's packages and PyPI's wheels.

`python -m device_tests.arm FOLDER` builds it there, and changes nothing else on the machine.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WHEELS = ("click", "numpy", "onnxruntime", "pyyaml", "tokenizers<1")
# ONNX Runtime reads this to choose its kernels, and the host's would mislead it.
CPUINFO = """processor\t: {}
BogoMIPS\t: 50.00
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x3
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def build(folder):
    apt, root = folder / "apt", folder / "root"
    for made in (apt / "lists/partial", apt / "archives/partial", root / "proc"):
        made.mkdir(parents=True, exist_ok=True)
    (apt / "status").touch()
    settings = {
        **dict.fromkeys(["APT::Architecture", "APT::Architectures"], "arm64"),
        **{"Dir::Cache": apt, "Dir::State::Lists": apt / "lists"},
        **{"Dir::State::status": apt / "status", "APT::Sandbox::User": "root"},
    }
    get = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*get, "update"], check=True)
    wanted = ["--download-only", "--no-install-recommends", "python3", "libstdc++6"]
    subprocess.run([*get, "install", *wanted], check=True)
    for package in (apt / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    if not (root / "lib").exists():  # Newer Debians keep it all under /usr.
        (root / "lib").symlink_to("usr/lib")
    (root / "proc/cpuinfo").write_text("".join(map(CPUINFO.format, range(os.cpu_count()))))

    version = (root / "usr/bin/python3").resolve().name.removeprefix("python")
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:"]
    target = ["--target", folder / "packages", "--python-version", version]
    subprocess.run([*pip, *target, *platforms, *WHEELS], check=True)


def python(folder, *arguments):
    """What it prints, with this checkout's package on its path."""
    root = Path(folder, "root")
    words = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", root, root / "usr/bin/python3", "-s"]
    paths = os.pathsep.join([str(ROOT), str(Path(folder, "packages"))])
    env = {"PYTHONPATH": paths, "PYTHONHOME": str(root / "usr"), "PATH": os.environ["PATH"]}
    env["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS", "2")
    return subprocess.check_output([*words, *map(str, arguments)], env=env, encoding="utf-8")


if __name__ == "__main__":
    build(Path(sys.argv[1]).absolute())
