"""The templates, the schedules and the C runtime, which lie beside this package."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent

TEMPLATES = _ROOT / "templates"
SCHEDULES = _ROOT / "schedules"
C_RUNTIME = _ROOT / "c_runtime"
