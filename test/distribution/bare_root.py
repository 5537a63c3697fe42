"""A root that holds only glibc 2.28, some test data, and the package under test. .ci/packages.sh names the inputs."""

import os
import shutil
from pathlib import Path

from support import TESTDATA, run, tool

DIST = Path(os.environ["XINSPECT_DIST"]).resolve()
SYSROOT = Path(os.environ["XINSPECT_SYSROOT"])
# conda-forge's oldest Python that the wheel allows. It runs on glibc 2.28.
OLD_PYTHON = Path(os.environ["XINSPECT_OLD_PYTHON"])


def newest(pattern):
    return max(DIST.glob(pattern), key=os.path.getmtime)


class BareRoot:
    def __init__(self, folder, prefix):
        self.folder, self.prefix, self.mounts = folder, prefix, []
        shutil.copytree(SYSROOT / "lib64", folder / "lib64", symlinks=True)
        shutil.copytree(TESTDATA, folder / "data", symlinks=True)

    def outside(self, path):
        return self.folder / path.lstrip("/")

    @property
    def installed(self):
        return self.outside(self.prefix)

    def run(self, *command, loopback=False, **variables):
        variables = {"PATH": f"{self.prefix}/bin", "HOME": "/tmp", **variables}
        return run("bwrap", "--bind", self.folder, "/", *self.mounts, "--proc", "/proc", "--dev", "/dev",
                   "--tmpfs", "/tmp", "--chdir", "/data", "--unshare-pid", "--clearenv",
                   *([] if loopback else ["--unshare-net"]),
                   *(word for pair in variables.items() for word in ("--setenv", *pair)), *command)

    def output(self, *command, **options):
        result = self.run(*command, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


def unpack_tarball(folder):
    folder.mkdir(parents=True)
    tool("tar", "-x", "--strip-components=1", "-C", folder, "-f", newest("*-linux-x86_64.tar.gz"))
    return folder


def root_with_tarball(folder):
    root = BareRoot(folder, "/opt/any name")
    unpack_tarball(root.installed)
    return root


def root_with_wheel(folder):
    """Python is there too, and the unwinder that manylinux promises."""
    root = BareRoot(folder, "/venv")
    root.mounts = ["--ro-bind", OLD_PYTHON, "/python"]
    shutil.copy(OLD_PYTHON / "lib/libgcc_s.so.1", folder / "lib64")
    wheel = Path(shutil.copy(newest("*.whl"), folder))
    root.output("/python/bin/python", "-m", "venv", "--without-pip", root.prefix)
    root.output("/python/bin/python", "-m", "pip", "--python", f"{root.prefix}/bin/python", "install", "--no-index",
                f"/{wheel.name}")
    return root
