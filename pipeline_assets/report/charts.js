"use strict";
// Charts of one value a day, where null is a gap. Text only ever becomes a text node.

const SHAPES = ["svg", "g", "path", "line", "text"];

function make(tag, attributes, ...children) {
  const element = SHAPES.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

const number = (value) => value.toLocaleString("en");
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const compact = (value) => (value < 10000 ? number(value) : value.toLocaleString("en", { notation: "compact" }));
const shortDate = (day) => `${+day.slice(8)} ${new Date(day).toLocaleString("en", { month: "short", timeZone: "UTC" })}`;

/** Only none is 0%, and only all is 100%. */
function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${+(share * 100).toFixed(1)}%`;
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((step) => step * power >= value) * power;
}

function legend(names) {
  const item = ([kind, name]) => name && make("li", {}, make("span", { class: `swatch ${kind}` }), name);
  return make("ul", { class: "legend" }, Object.entries(names).map(item));
}

/** `draw` is called for each day that has a value. */
function path(kind, values, draw) {
  return make("path", { class: kind, d: values.map((value, day) => (value == null ? "" : draw(value, day))).join("") });
}

const line = (kind, values, y) =>
  path(kind, values, (value, day) => `${values[day - 1] == null ? "M" : "L"}${day + 0.5} ${y(value)}`);
const dots = (kind, values, y) => path(`dots ${kind}`, values, (value, day) => `M${day + 0.5} ${y(value)}h0`);
const box = (day, top, bottom) => `M${day} ${top}h1V${bottom}h-1z`;

/**
 * The `shapes` stretch to any width: a day is 1 wide, and the height is 100. Labels are placed by percentages, and so
 * keep their size. `view` has the `days`, the chosen `day`, and `choose`, which a click calls.
 */
function chart(kind, title, view, ticks, dates, shapes) {
  const { days } = view;
  const middle = (day) => `${((day + 0.5) / days.length) * 100}%`;
  const dated = Array.from({ length: dates }, (_, index) => Math.round((index * (days.length - 1)) / (dates - 1)));
  const date = (day) => {
    const share = (day + 0.5) / days.length;
    const anchor = share < 0.06 ? "start" : share > 0.94 ? "end" : "middle";
    return make("text", { x: middle(day), y: "100%", "text-anchor": anchor }, shortDate(days[day]));
  };
  const svg = make("svg", { class: `chart ${kind}`, role: "img", "aria-label": title },
    ticks.map(([y]) => make("line", { class: "rule", x2: "100%", y1: `${y}%`, y2: `${y}%` })),
    make("svg", { viewBox: `0 0 ${days.length} 100`, preserveAspectRatio: "none" }, shapes),
    ticks.map(([y, text]) => make("text", { x: -6, y: `${y}%`, dy: 4, "text-anchor": "end" }, text)),
    make("line", { class: "cursor", x1: middle(view.day), x2: middle(view.day), y2: "100%" }),
    make("g", { class: "dates" }, [...new Set(dated)].map(date)));
  svg.addEventListener("click", (event) => view.choose(dayAt(event, svg, days)));
  return svg;
}

function dayAt(event, element, days) {
  const { left, width } = element.getBoundingClientRect();
  return Math.floor(((event.clientX - left) / width) * days.length);
}

function rowsChart(view, entries) {
  const [rows, stated, bands] = ["rows", "stated_total", "band"].map((name) => entries.map((entry) => entry[name]));
  // The band's top is often twice the level. Drawing it all would flatten the line.
  const most = Math.max(4, ...[...rows, ...stated, ...bands.map((band) => band?.[0])].map((value) => value ?? 0));
  const step = roundUp((most * 1.1) / 5);
  const ticks = Array.from({ length: Math.ceil((most * 1.1) / step) + 1 }, (_, index) => index * step);
  const y = (value) => 100 - 100 * Math.min(1, value / ticks.at(-1));
  const marked = (verdict) => entries.map((entry) => (entry.verdict === verdict ? entry.rows ?? 0 : null));
  const has = (values) => values.some((value) => value != null);
  const marks = ["warned", "held", "crashed"].filter((verdict) => has(marked(verdict)));
  return [
    chart("", "Rows by day, against the expected band and the site's total", view,
      ticks.map((value) => [y(value), compact(value)]), 4, [
        path("band", bands, ([low, high], day) => box(day, y(high), y(low))),
        line("line", rows, y), line("stated", stated, y), dots("read", rows, y),
        marks.map((verdict) => dots(verdict, marked(verdict), y)),
      ]),
    legend({
      line: "rows read", stated: has(stated) && "site's total", band: has(bands) && "expected",
      ...Object.fromEntries(marks.map((verdict) => [verdict, verdict])),
    }),
  ];
}

/** Each day is null, or has the shares `nulls` and `disagreement`, and one of `tiers` for each of `kinds`. */
function fieldChart(field, view, shares, kinds) {
  const peak = Math.max(...shares.map((day) => (day ? Math.max(day.nulls, day.disagreement) : 0)));
  const top = [0.1, 0.25, 0.5, 1].find((each) => each >= peak);
  const y = (share) => 100 - (share && Math.max(3, (100 * share) / top));
  // Beneath the axis, the anchor that read most of the day's values.
  const commonest = shares.map((day) => (day && total(day.tiers) ? day.tiers.indexOf(Math.max(...day.tiers)) : null));
  return chart("small", `The share of rows in which ${field} is null, by day`, view, [[0, percent(top)], [100, "0%"]], 3, [
    path("null", shares, ({ nulls }, day) => (nulls ? box(day, y(nulls), 100) : "")),
    shares.some((day) => day?.disagreement) && line("disagreement", shares.map((day) => day?.disagreement), y),
    kinds.map((kind, tier) => path(kind, commonest, (most, day) => (most === tier ? box(day, 107, 116) : ""))),
  ]);
}
