"""What the integration tests share. docs/testing.md is the map."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TESTS = ROOT / "tests/integration"
