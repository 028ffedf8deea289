"""The line magic %cudasmoke."""

from __future__ import annotations

import shlex
import sys
from typing import Any

from ._program import Error, run
from ._result import Result


def cudasmoke(line: str) -> Result:
    """Checks that CUDA works in this kernel. Takes --stages, --device and --timeout."""
    try:
        return run(shlex.split(line))
    except (Error, ValueError) as error:
        # IPython shows this kind without a traceback.
        raise sys.modules["IPython.core.error"].UsageError(str(error)) from None


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext cudasmoke`."""
    shell.register_magic_function(cudasmoke, "line")


def register_if_in_ipython() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        load_ipython_extension(shell)
