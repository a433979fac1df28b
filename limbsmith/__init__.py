"""limbsmith generates elliptic-curve assembly for microcontrollers.

The names here, and those of `limbsmith.dsl`, are the whole of its public Python interface.
"""

from pathlib import Path

# The wheel holds generator/ and verify/ inside this package. In a checkout they lie beside it.
if not Path(__file__).with_name("generator").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from limbsmith.generator import VERSION as __version__
from limbsmith.generator.errors import InputError
from .generating import generate, generate_field
from .jobs import CheckError, Library, Measurement

__all__ = [
    "CheckError",
    "InputError",
    "Library",
    "Measurement",
    "__version__",
    "generate",
    "generate_field",
]
