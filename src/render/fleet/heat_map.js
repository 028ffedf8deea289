"use strict";

// A table of nodes, or of one node's GPUs, by metric.

const VERDICTS = { p: "passed", f: "failed", i: "inconclusive" };

function readingText({ series, peers, change, kind }) {
  const { gpu, metric } = series;
  const against = `${percentText(change)}% from ${peers ? "others of its model" : "baseline"}`;
  return [
    `GPU ${gpu.index}: ${quantityText(series.latest, metric.unit)}`,
    !Number.isNaN(change) && against,
    series.regression && peers && "also a regression",
    series.outlier && !peers && "also an outlier",
    kind === "unjudged" && "not judged",
    !series.fresh && "from an earlier run",
  ]
    .filter(Boolean)
    .join(", ");
}

function heatCell(reading, column) {
  if (!reading) return element("td", { class: "unmeasured", title: "not measured" });
  const { kind, change, series, figure } = reading;
  const number = Number.isNaN(change) ? "!" : percentText(change, 0);
  return element(
    "td",
    {
      class: kind + (change < -0.2 && kind.startsWith("flagged") ? " severe" : "") + (figure ? " figure" : ""),
      title: `${series.metric.id} on ${readingText(reading)}`,
      "data-column": column,
    },
    figure ?? { usual: "·", unjudged: "–", unmeasured: "" }[kind] ?? number,
  );
}

/** A tick for each run, taller the worse it ended. */
function runStrip(node) {
  const span = Math.max(fleet.until - fleet.from, DAY);
  const width = Math.min(5, Math.max(1, (90 * DAY) / span - 1));
  const ticks = node.times.map((time, run) => {
    const verdict = VERDICTS[node.verdicts[run]];
    const height = { passed: 4, inconclusive: 9, failed: 14 }[verdict];
    const x = 90 - (90 * (fleet.until - time)) / span;
    return shape("rect", { class: verdict, x, y: 14 - height, width, height });
  });
  const passed = [...node.verdicts].filter((letter) => letter === "p").length;
  const label = `${passed} of ${ticks.length} runs passed; the last was at ${minuteText(node.newest)}`;
  return shape("svg", { class: "runs", viewBox: "0 0 95 14", role: "img" }, shape("title", {}, label), ticks);
}

/** Each row has `lead`, its cells under `headings`, and `readings`, one for each metric. */
function heatMap(headings, rows) {
  const head = element(
    "tr",
    {},
    headings.map((heading) => element("th", { scope: "col" }, heading)),
    fleet.metrics.map(({ id }) => element("th", { scope: "col", class: "metric" }, element("span", {}, id))),
  );
  const body = rows.map(({ lead: [name, ...more], readings }) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      more.map((cell) => element("td", { class: "lead" }, cell)),
      readings.map(heatCell),
    ),
  );
  return element("table", { class: "heat" }, element("thead", {}, head), element("tbody", {}, body));
}
