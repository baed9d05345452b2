"""Release 0.1.0, from this clone's history."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent
_COMMIT = "9c8c6bf"


def check_out_release(scratch: Path) -> Path:
    folder = scratch / "release"
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", _COMMIT], cwd=folder, check=True)
    return folder
