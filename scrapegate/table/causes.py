"""Why a published record changed. It is apart from `changes`, so that `explain` need not import Arrow."""

from enum import StrEnum


class Cause(StrEnum):
    SITE = "site"
    # The same archived pages were read again.
    REPARSE = "reparse"
    # The two days were read with different definitions of the field, so the site may not have changed.
    SOURCE_FILE = "source_file"
    # The field's page did not arrive on one of the two days.
    BLOCKED = "blocked"
    # The site has the item on both days, and it passes `where` on only one of them.
    FILTER = "filter"
    # The record's whole tile was retired.
    RETIRED = "retired"
