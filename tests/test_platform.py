import runpy

import pytest

from robust_sgd.common.workspace import HOME

obstacle = runpy.run_path(HOME / "scripts/check_platform.py")["obstacle"]


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (((3, 14), "Linux", "x86_64", ("glibc", "2.28")), "None"),
        (((3, 11), "Darwin", "arm64", ("", "")), "None"),
        (((3, 11), "Darwin", "arm64", ("", ""), "13.6"), "macOS 14"),
        (((3, 14), "Linux", "x86_64", ("glibc", "2.28"), "", False), "C compiler"),
        (((3, 10), "Linux", "x86_64", ("glibc", "2.36")), "3.11 to 3.14"),
        (((3, 15), "Linux", "x86_64", ("glibc", "2.36")), "3.11 to 3.14"),
        (((3, 12), "Darwin", "x86_64", ("", "")), "Intel Macs"),
        (((3, 12), "Linux", "x86_64", ("glibc", "2.9")), "glibc 2.28"),
    ],
)
def test_make_says_where_the_pins_do_not_install(machine, cause):
    assert cause in str(obstacle(*machine))
