"""What MPI's calls mean: the C that runs before and after each real call, in any language."""

from typing import Dict

from . import collectives, files, general, one_sided, point_to_point
from .meaning import Meaning

__all__ = ["MEANINGS", "Meaning"]

MEANINGS: Dict[str, Meaning] = {
    name: meaning
    for family in (general, point_to_point, collectives, one_sided, files)
    for name, meaning in family.meanings().items()
}
