"""Builds one field's rows of the trusted table that a published day leaves. See `model.trusted`."""

from datetime import timedelta

import numpy as np
import pyarrow as pa

from scrapegate.checks.measures.classification import NAMES, is_one_of
from scrapegate.checks.measures.comparison import Comparison
from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.measures.value_changes import EXTREME, SCALE
from scrapegate.checks.structs.arrays import among, mask_of, positions, taken
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.trusted import DEPARTED_DAYS, NO_TRUSTED, RETURN_DAYS, TRUSTED, unexpired


def updated_trusted_rows(comparison: Comparison, waivers: Waivers) -> pa.Table:
    pairing = comparison.pairing
    day, earlier = pairing.day, pairing.trusted_rows
    muted = any(each.id in waivers.excused for each in comparison.observations)
    table = _of_tracked_records(comparison, waivers, muted) if pairing.tracked.size else NO_TRUSTED
    if pairing.type.is_price and day.departed and day.is_catalogue and not day.extraction.incremental:
        table = pa.concat_tables([table, _of_departed_keys(pairing)])
    if not len(earlier):
        return table
    is_unlisted = np.ones(len(earlier), bool)
    is_unlisted[pairing.trusted_positions[pairing.trusted_positions >= 0]] = False
    unlisted = earlier.filter(is_unlisted) if is_unlisted.any() else NO_TRUSTED
    if len(unlisted) and not day.extraction.incremental:
        no_urls = pa.nulls(len(unlisted), pa.string())
        unlisted = unlisted.set_column(TRUSTED.get_field_index("url"), "url", no_urls)
    table = pa.concat_tables([table, unlisted])
    return table if muted else unexpired(table, day.extraction.day)


def _of_tracked_records(comparison: Comparison, waivers: Waivers, muted: bool) -> pa.Table:
    pairing, classified = comparison.pairing, comparison.classified
    records, pairs, size = pairing.day.records, classified.vs_reference, len(pairing.tracked)
    accepted, suspect = np.zeros((2, size), bool)
    for each in comparison.observations:
        accepted |= comparison.showing[each.measure.name] & (each.id in waivers.accepted)
        suspect |= comparison.showing[each.measure.name] & each.measure.suspect
    # During a mute, any change may be part of the fault.
    kept = (classified.begun | (pairing.trusted_positions >= 0) | muted) & ~classified.returned
    # After an accepted change of scale, a return to the old scale would be the fault.
    kept &= ~(accepted & is_one_of(classified.now, SCALE.name, EXTREME.name))
    if not kept.any():
        return NO_TRUSTED
    since = taken(pairing.trusted_rows, "since", np.where(classified.begun, -1, pairing.trusted_positions))
    columns = {
        "_key": records["_key"].take(pairing.tracked),
        "field": pa.repeat(pairing.field, size),
        "type": pa.repeat(pairing.type.name, size),
        "measure": NAMES.take(np.where(accepted, 0, classified.now)),
        "suspect": suspect & ~accepted,
        "since": since.fill_null(pairing.day.extraction.day),
        "trusted": pairs.old,
        "trusted_unit": pairs.old_unit,
        "value": pairs.new,
        "unit": pairs.new_unit,
        "url": records["_url"].take(pairing.tracked),
    }
    table = pa.table(columns, TRUSTED)
    return table if kept.all() else table.filter(kept)


def _of_departed_keys(pairing: Pairing) -> pa.Table:
    """A row for each value whose key has left the listing today, unless the key has a row already."""
    day, field, last = pairing.day, pairing.field, pairing.day.past.records
    if last is None or f"{field}.text" not in last.schema.names:
        return NO_TRUSTED
    same_type = mask_of(among(last[f"{field}.type"], pairing.type.name))
    rows = last.select(["_key", f"{field}.text", f"{field}.unit"]).filter(day.has_departed & same_type)
    keys, texts, units = rows.filter(positions(rows["_key"], pairing.trusted_rows["_key"]) < 0).columns
    # The date is set back, so that the rows expire after DEPARTED_DAYS.
    since = day.extraction.day - timedelta(RETURN_DAYS - DEPARTED_DAYS)
    constants = (pa.repeat(each, len(keys)) for each in (field, pairing.type.name, "", False, since))
    return pa.table([keys, *constants, texts, units, texts, units, pa.nulls(len(keys), pa.string())], TRUSTED)
