"""`values`: wrong data that parses, which no selector can catch."""

from collections.abc import Sequence

from msgspec.structs import replace

from checks.assessment import Assessment
from checks.baseline import Baseline, extended
from checks.day import Day
from checks.values.changes import FieldChanges
from checks.values.old_copy import checksum_of, old_copy
from checks.values.pairs import Comparison
from checks.values.spread import FieldSpread
from checks.values.turnover import frozen_copy, frozen_field, replaced_keys, turnover_of
from checks.verdict import Finding, State
from scrapegate.wording import counted


def values(day: Day) -> Assessment:
    comparison = Comparison(day)
    turnover = turnover_of(day, comparison)
    checksum = checksum_of(day)
    findings = [*replaced_keys(day, turnover), *frozen_copy(day, turnover, comparison)]
    findings += old_copy(day, checksum, turnover.get("touched", 0))
    pairs = {name: comparison.pairs(name) for name in day.extraction.fields}
    judged = {name: (FieldChanges(day, name, each), FieldSpread(day, name)) for name, each in pairs.items()}
    sale = max(changes.sale for changes, _ in judged.values())
    for name, (changes, spread) in judged.items():
        found = changes.findings(sale) + spread.findings(pairs[name].size)
        if "touched" in turnover and pairs[name].size and not pairs[name].changes:
            found += frozen_field(day, name, pairs[name].size)
        # One fault has many symptoms. The most telling one speaks for the field.
        findings += sorted(found, key=lambda finding: finding.state is not State.FAILED)[:1]

    def remember(baseline: Baseline, accepted: Sequence[Finding]) -> Baseline:
        stopped = {finding.field for finding in accepted if finding.kind == "frozen"}
        for name, (changes, spread) in judged.items():
            rebase = any(finding.field == name for finding in accepted)
            baseline = spread.remember(changes.remember(baseline), rebase)
            if stopped & {name, None}:
                baseline = baseline.with_field(name, changes=baseline.fields[name].changes[-1:])
        tallies = extended(baseline.changes, turnover, None in stopped) if turnover else baseline.changes
        checksums = extended(baseline.checksums, (day.extraction.day, checksum))
        return replace(baseline, changes=tallies, key=day.extraction.key, checksums=checksums)

    compared = f", {day.carried_over:,} of them beside the last published" if comparison.fields else ""
    return Assessment(
        findings, f"The values of {counted(len(day.records), 'record')} are plausible{compared}.", remember
    )
