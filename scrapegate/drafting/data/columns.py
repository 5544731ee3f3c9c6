"""What each of a listing's items has in one place: under a table's header, or at a path of JSON or XML."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(eq=False)
class DataColumn:
    # What to name the field after, and all the words that say what it holds.
    label: str
    words: str
    anchor: dict[str, Any]
    # One for each item: None, a scalar, or a list of scalars.
    values: list[Any]
    # How many steps lead to it.
    depth: int = 1
    # False for a detail, such as a variant's weight, which is a field only if an example asks for it.
    is_wanted: bool = True
    is_link: bool = False
    # An id in the markup may be made up anew for each response, so it is read only if the key needs it.
    is_spare_id: bool = False

    @cached_property
    def scalars(self) -> list[Any]:
        lists = (each if isinstance(each, list) else [each] for each in self.values)
        return [member for each in lists for member in each if member is not None]
