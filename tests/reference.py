"""Outside results that are kept beside the project, not in it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2] / "shared" / "reference"


def reference_file(*parts):
    """The path of a reference file. The test is skipped where the file is absent."""
    path = ROOT.joinpath(*parts)
    if not path.exists():
        pytest.skip("the reference data is not at ../shared/reference")
    return path
