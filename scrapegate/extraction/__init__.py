"""From a page to its fields.

records.py      One page as records, for the library and the commands.
reading.py      A detail page. listing.py reads a listing page, and joining.py joins the two.
columns.py      One field of all the rows of a JSON response or a file. plain_cells.py converts the plain ones.
deciding.py     A field's status and value, from whether its two sides agree.
sides.py        One side of a field: goes down the ladder to the first anchor that has a candidate.
candidates.py   What one anchor matches.
"""
