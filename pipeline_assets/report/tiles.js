// Below a source's tiles, the rows and fields of the chosen one, or of all, with the figures of the chosen day.

const NULLS = ["missing", "ambiguous", "malformed", "blocked"];
const TIERS = {
  tier_1: "from structured data", tier_2: "from the page's markup", tier_3: "beside a label", tier_4: "by a text pattern",
  tier_5: "by a model",
};
const NOT_RECORDS = {
  quarantined: "in quarantine", blocked: "refused by the site", failed: "that did not arrive",
  gone: "gone from the site", duplicate: "listed twice", filtered: "filtered",
};
const NOTES = { failed: "Holds the tile", crashed: "Error", accepted: "Accepted", muted: "Muted" };

const named = (names, values) => Object.fromEntries(names.map((name, index) => [name, values[index]]));
const spoken = (name) => name.replace("_", " ");

function unpack(data, packed) {
  const [verdict, completeness, figures, readings, notes] = packed ?? ["never_ran", null, [], [], []];
  const fields = new Map(readings.map((id) => data.readings[id]));
  return { verdict, completeness, ...named(data.figures, figures), fields, notes: notes.map((id) => data.notes[id]) };
}

/**
 * A tile's days. Each has the `band` to draw, if any, and what the tile is `expected` to add to the band of all tiles:
 * a tile that crashed or never ran is still expected to have the rows that it last had.
 */
function tileDays(data, [retired, earlier, packed]) {
  const bandOf = (entry) => (entry.expected_low == null ? null : [entry.expected_low, entry.expected_high]);
  const after = (entry) => {
    const band = bandOf(entry);
    const isNewLevel = entry.verdict !== "held" && band && (entry.rows < band[0] || entry.rows > band[1]);
    return band && !isNewLevel ? band : [entry.rows, entry.rows];
  };
  const lastRun = packed.findLastIndex(Boolean);
  let last = earlier && after({ verdict: earlier[0], ...named(data.figures, earlier[1]) });
  return packed.map((each, day) => {
    const entry = unpack(data, each);
    if (entry.verdict === "pruned" || (retired && day > lastRun)) return { ...entry, isGone: true };
    // No band is drawn on a day without a run, since the schedule may have none.
    const band = entry.rows == null ? each && last : bandOf(entry);
    if (entry.rows != null) last = after(entry);
    return { ...entry, band, expected: band ?? last };
  });
}

/** One day of all the tiles. */
function combine(data, all) {
  const entries = all.filter((entry) => !entry.isGone);
  const read = entries.filter((entry) => entry.rows != null);
  const sums = (names, items) => named(names, names.map((name) =>
    (items.length && items.every((item) => item[name] != null) ? total(items.map((item) => item[name])) : null)));
  const tally = new Map();
  for (const { verdict } of entries) tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
  const counts = (field) => sums(data.counts, read.map((entry) => entry.fields.get(field)).filter(Boolean));
  const expected = entries.map((entry) => entry.expected).filter(Boolean);
  return {
    verdict: ["crashed", "held", "warned"].find((verdict) => tally.has(verdict)) ?? all[0].verdict,
    tally: [...tally].map(([verdict, tiles]) => `${number(tiles)} ${spoken(verdict)}`).join(", "),
    ...sums(data.figures, read),
    ...(read.length < expected.length && { stated_total: null }),
    band: entries.some((entry) => entry.band) ? [0, 1].map((end) => total(expected.map((band) => band[end]))) : null,
    fields: new Map(data.fields.map((field) => [field, counts(field)])),
    notes: [],
  };
}

function account(day, entry) {
  const { rows, band, stated_total: stated, published_rows: published } = entry;
  const say = (...parts) => make("p", {}, ...parts);
  const lost = Object.entries(NOT_RECORDS).flatMap(([status, words]) => (entry[status] ? `${number(entry[status])} ${words}` : []));
  const count = rows == null ? "No rows were read" : `${number(rows)} ${rows === 1 ? "row" : "rows"}`;
  const note = ([state, parts]) => say(
    make("b", {}, `${NOTES[state] ?? "Warning"}: `),
    (parts.join("") ? parts : ["", `scrapegate status --day ${day}`, " gives the reason."])
      .map((part, index) => (index % 2 ? make("code", {}, part) : part)));
  return [
    make("b", {}, `${day}: ${entry.tally || spoken(entry.verdict)}`),
    say(count, band && `; ${[...new Set(band)].map(number).join(" to ")} expected`, ". ", stated != null && `The site states ${number(stated)}.`),
    say(entry.completeness && `The crawl was ${entry.completeness}. `, lost.length && `Besides: ${lost.join(", ")}.`),
    !entry.tally && entry.verdict === "held" && published != null && say(`The ${number(published)} rows published earlier for this day stay.`),
    ...entry.notes.map(note),
  ].filter(Boolean);
}

function fieldCharts(fields, view, entries) {
  const tiers = Object.keys(TIERS);
  const seen = new Set();
  const charts = fields.map((field) => {
    const counts = entries.map((entry) => (entry.fields.get(field)?.rows ? entry.fields.get(field) : null));
    const shares = counts.map((each) => each && {
      nulls: total(NULLS.map((status) => each[status])) / each.rows,
      disagreement: each.disagreement / each.rows,
      tiers: tiers.map((tier) => each[tier] / each.rows),
    });
    for (const kind of [...tiers, "disagreement"]) if (counts.some((each) => each?.[kind])) seen.add(kind);
    const [count, share] = [counts[view.day], shares[view.day]];
    const statuses = NULLS.flatMap((status) => (count?.[status] ? `${number(count[status])} ${status}` : [])).join(", ");
    const read = tiers.flatMap((tier) => (count?.[tier] ? `${percent(count[tier] / count.rows)} read ${TIERS[tier]}` : [])).join(", ");
    return make("div", { class: "field" },
      make("p", {}, make("b", {}, field), " ", share ? `${percent(share.nulls)} null` : "not read",
        statuses && ` (${statuses})`, share?.disagreement && `, ${percent(share.disagreement)} disagree`),
      fieldChart(field, view, shares, tiers),
      make("p", { class: "quiet" }, read));
  });
  const names = {
    null: "null",
    disagreement: seen.has("disagreement") && "structured data and visible page disagree",
    ...named(tiers, tiers.map((tier) => seen.has(tier) && `mostly read ${TIERS[tier]}`)),
  };
  return [
    make("div", { class: "bar" }, make("h3", {}, `Fields, on ${view.days[view.day]}`), legend(names)),
    make("div", { class: "fields" }, charts),
  ];
}

/** Brings a source's tiles to life, and returns the function that chooses one by its row. */
function explore(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  data.readings = data.readings.map(([field, counts]) => [field, named(data.counts, counts)]);
  const grid = root.querySelector(".grid");
  const rows = [...grid.children];
  const last = data.days.length - 1;
  const [title, everyTile, fields] = [make("h3", {}), make("button", {}), make("div", {})];
  const [plot, figures] = [make("div", {}), make("div", { class: "account", "aria-live": "polite" })];
  const cursor = make("path", { class: "cursor" });
  const view = { days: data.days, day: 0, choose: (day) => show(row, day, together) };
  let [row, together, sums] = [null, false, null];

  function show(chosen, day, all = false) {
    const tile = data.tiles[rows.indexOf(chosen)];
    [row, together] = [chosen, all];
    view.day = Math.max(0, Math.min(last, day ?? tile.at(-1).findLastIndex(Boolean)));
    if (together && !sums) {
      const each = data.tiles.map((one) => tileDays(data, one));
      sums = data.days.map((_, index) => combine(data, each.map((days) => days[index])));
    }
    const entries = together ? sums : tileDays(data, tile);
    for (const each of rows) {
      each.ariaCurrent = each === row && !together ? "true" : null;
      each.tabIndex = each === row ? 0 : -1;
    }
    cursor.setAttribute("d", together ? "" : box(view.day, -1, 11));
    row.querySelector(".strip").append(cursor);
    everyTile.textContent = together ? "Back to one tile" : "All tiles together";
    title.textContent = `Rows of ${together ? "all tiles" : row.firstChild.textContent}`;
    plot.replaceChildren(...rowsChart(view, entries));
    figures.replaceChildren(...account(data.days[view.day], entries[view.day]));
    fields.replaceChildren(...fieldCharts(data.fields, view, entries));
  }

  grid.addEventListener("click", (event) => {
    const [chosen, strip] = [event.target.closest(".tile"), event.target.closest(".strip")];
    if (!chosen || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(chosen, strip && dayAt(event, strip, data.days));
    history.replaceState(null, "", chosen.hash);
  });
  grid.addEventListener("keydown", (event) => {
    const shown = rows.filter((each) => !each.hidden);
    const [at, { day }] = [shown.indexOf(row), view];
    const [chosen, next] = {
      ArrowUp: [shown[at - 1] ?? row, day], ArrowDown: [shown[at + 1] ?? row, day],
      ArrowLeft: [row, day - 1], ArrowRight: [row, day + 1], Home: [row, 0], End: [row, last],
    }[event.key] ?? [];
    if (!chosen || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(chosen, next, together && chosen === row);
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  });
  root.querySelector("input")?.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const each of rows) each.hidden = !each.firstChild.textContent.toLowerCase().includes(wanted);
    if (row.hidden) show(rows.find((each) => !each.hidden) ?? row, view.day);
  });
  everyTile.addEventListener("click", () => show(row, view.day, !together));

  root.querySelector(".detail").replaceChildren(
    make("div", { class: "bar" }, title, rows.length > 1 && everyTile), make("div", { class: "day" }, plot, figures), fields);
  show(rows[0]);
  return show;
}
