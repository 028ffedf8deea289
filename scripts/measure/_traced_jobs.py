"""What the scripts `trace` and `idle` share."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CUDASMOKE = os.environ.get("CUDASMOKE", str(Path(__file__).parents[2] / "build/bin/cudasmoke"))
PYTHON = [sys.executable, "-c"]


def traced(command: list[str], status: int = 0) -> tuple[dict[str, Any], str]:
    """The record, and what the command printed. RECORDS names a folder in which records stay."""
    with tempfile.NamedTemporaryFile(suffix=".json", dir=os.environ.get("RECORDS")) as place:
        path = Path(place.name)
    arguments = [CUDASMOKE, "trace", "--format", "json", "-o", str(path), "--", *command]
    done = subprocess.run(arguments, capture_output=True, text=True)
    record = json.loads(path.read_text())
    if "RECORDS" not in os.environ:
        path.unlink()
    if record["trace"]["status"] != status or record["trace"]["signal"]:
        print(f"the command did not end as it should:\n{done.stderr[-1000:]}")
        record["verdict"] = "broken"
    return record, done.stdout
