"""An install of the fake libraries of tests/fakes."""

import os
import tempfile
import unittest
import venv
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUDASMOKE_BUILD", SOURCE / "build"))
PLACEHOLDER = b"placeholder-for-the-soname-of-a-fake-library"
CUDNN_PARTS = "graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled".split()
SYSTEM = {
    "libcuda.so.1": "driver",
    "libnvidia-ptxjitcompiler.so.1": "empty",
    "libnvidia-ml.so.1": "empty",
    "libcudart.so.42": "runtime",
    "libcupti.so.42": "cupti",
    "libnvrtc.so.42": "empty",
    "libnvrtc-builtins.so.42.0": "empty",
}
MATHS = {
    "libcublas.so.42": "cublas",
    "libcudnn.so.9": "cudnn",
    **{f"libcudnn_{part}.so.9": "empty" for part in CUDNN_PARTS},
}


def install(libraries, folder):
    folder.mkdir(parents=True)
    for name, fake in libraries.items():
        content = (BUILD / "tests" / "fakes" / f"{fake}.so").read_bytes()
        soname = name.encode().ljust(len(PLACEHOLDER), b"\0")
        (folder / name).write_bytes(content.replace(PLACEHOLDER, soname))
    return folder


class InstallTest(unittest.TestCase):
    """The check passes in the environment `self.shell`; `self.bare` lacks the path to cuBLAS and
    cuDNN. The release is "CUDA 42", so that no real install can fill the gap."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="cudasmoke-")
        self.addCleanup(folder.cleanup)
        os.umask(0o022)
        self.home = Path(folder.name)
        system = install(SYSTEM, self.home / "cuda" / "lib64")
        (system.parent / "version.txt").write_text("CUDA Version 42.0.0\n")
        # Every character that one of the launchers' files treats specially.
        maths = install(MATHS, self.home / "cuda's \"%h #^A \\ maths" / "lib")
        self.path = f"{maths}:{system}"
        self.bare = {
            "HOME": str(self.home),
            "PATH": f"{BUILD / 'bin'}:/usr/bin:/bin",
            "LD_LIBRARY_PATH": str(system),
            "CUDA_HOME": str(system.parent),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PYTHONPATH": f"{SOURCE / 'python'}:{os.environ.get('PYTHONPATH', '')}".rstrip(":"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONNOUSERSITE": "1",
            "FAKE_CUDA": "42000",
            "FAKE_CUDNN": "99900",
        }
        self.shell = {**self.bare, "LD_LIBRARY_PATH": self.path}
        # A new virtual environment holds none of this machine's frameworks.
        venv.create(self.home / "venv", symlinks=True)
        self.python = str(self.home / "venv" / "bin" / "python")
