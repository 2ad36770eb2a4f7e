"""Say why the pinned packages cannot be installed here, before pip fails on one of them."""

import platform
import shutil
import sys


def obstacle(python, system, machine, libc, macos="", has_compiler=True):
    if not (3, 11) <= python < (3, 15):
        return "Python 3.11 to 3.14 is needed. Name one: make PYTHON=python3.12"
    if (system, machine) == ("Darwin", "x86_64"):
        return "PyTorch has no build for Intel Macs. On Apple silicon, use an arm64 Python."
    if system == "Darwin" and macos and int(macos.split(".")[0]) < 14:
        return "The pinned PyTorch needs macOS 14 or later."
    if python >= (3, 14) and not has_compiler:
        return "On Python 3.14, `immutables` needs a C compiler. Install one, or use Python 3.13."
    name, version = libc
    if system == "Linux" and (name != "glibc" or tuple(map(int, version.split("."))) < (2, 28)):
        return "The pinned packages need glibc 2.28 or later. Use a container with a newer Linux."
    return None


if __name__ == "__main__":
    system = platform.system(), platform.machine(), platform.libc_ver()
    sys.exit(
        obstacle(sys.version_info[:2], *system, platform.mac_ver()[0], bool(shutil.which("cc")))
    )
