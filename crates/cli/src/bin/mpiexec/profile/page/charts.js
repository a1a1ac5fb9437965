"use strict";
// Names from the job reach the document only as `textContent`.
const { parts, ranks, block, cells } = JSON.parse(document.querySelector("main").dataset.profile);
const element = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const clamp = (value, most) => Math.max(0, Math.min(most, value));

function scaled(value, base, units) {
  const power = clamp(Math.floor(Math.log(value) / Math.log(base) + 1e-9), units.length - 1);
  return `${(value / base ** power).toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[power]}`;
}
const show = {
  time: (nanoseconds) => (nanoseconds ? scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]) : "0"),
  bytes: (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]),
  count: (count) => count.toLocaleString("en"),
};

/** The least of 1, 2, 5, 10, 20 and so on that reaches `least`. */
function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

/** Clears a canvas, and gives a pen that works in the page's pixels. */
function prepare(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const snap = (place) => Math.round(place * devicePixelRatio) / devicePixelRatio;
  const box = (fillStyle, left, top, right, bottom) =>
    Object.assign(pen, { fillStyle }).fillRect(snap(left), snap(top), snap(right) - snap(left), snap(bottom) - snap(top));
  const write = (text, x, y, textAlign) => Object.assign(pen, { fillStyle: colour("faint"), textAlign }).fillText(text, x, y);
  return { pen, width, height, box, write };
}

function tell(event, lines) {
  const tip = element("tip");
  tip.hidden = !lines;
  tip.textContent = lines?.join("\n") ?? "";
  tip.style.left = `${clamp(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + (event.clientY > innerHeight / 2 ? -14 - tip.offsetHeight : 14)}px`;
}

function drawTime() {
  const canvas = element("time");
  const { width, height, box, write } = prepare(canvas);
  const [left, top, bottom] = [58, 12, height - 24];
  if (width <= left) return;
  const order = Number(element("time-controls").order.value);
  const sorted = order < 0 ? ranks : [...ranks].sort((one, other) => other[2][order] - one[2][order]);
  // With more ranks than pixels, a bar shows the rank among its own that works longest, so that no straggler hides.
  const each = Math.ceil(ranks.length / ((width - left) * devicePixelRatio));
  const bars = Array.from({ length: Math.ceil(ranks.length / each) }, (_, bar) =>
    sorted.slice(bar * each, (bar + 1) * each).reduce((best, rank) => (rank[2][0] > best[2][0] ? rank : best)),
  );
  const longest = Math.max(1, greatest(ranks.map((rank) => sum(rank[2]))));
  const y = (time) => bottom - ((bottom - top) * time) / longest;
  for (let time = 0; time <= longest; time += roundStep(longest / 6)) {
    box(colour("rule"), left, y(time), width, y(time) + 1);
    write(show.time(time), left - 8, y(time), "right");
  }
  const pitch = (width - left) / bars.length;
  const gap = pitch < 5 ? 0 : Math.max(pitch * 0.08, (pitch - 120) / 2);
  const [colours, labelStep] = [parts.map(colour), roundStep(44 / pitch)];
  bars.forEach(([, , times], bar) => {
    const x = left + bar * pitch;
    times.reduce((below, time, part) => {
      box(colours[part], x + gap, y(below + time), x + pitch - gap, y(below));
      return below + time;
    }, 0);
    if (bar % labelStep === 0 && x + pitch / 2 < width - 14) write(sorted[bar * each][0], x + pitch / 2, bottom + 14, "center");
  });
  canvas.onpointermove = (event) => {
    const [label, host, times] = bars[Math.floor((event.offsetX - left) / pitch)] ?? [];
    const among = each > 1 ? `, the busiest of ${each}` : "";
    tell(event, times && [`rank ${label} on ${host}${among}`, ...parts.map((part, at) => `${part} ${show.time(times[at])}`)]);
  };
}

// The matrix counts in blocks of ranks. The view is a square of them.
const blocks = Math.ceil(ranks.length / block);
const wholeView = { from: 0, to: 0, size: blocks };
const MOST_SQUARES = 200;
let view = wholeView;

function forEachCell(visit) {
  for (let at = 0; at < cells.length; at += 5) visit(...cells.slice(at, at + 5));
}

/** The colour at `place`, from 0 to 1, along the scale. */
function shade(stops, place) {
  const stop = Math.min(stops.length - 2, Math.floor(place * (stops.length - 1)));
  const mix = place * (stops.length - 1) - stop;
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map((at) => channel(stops[stop], at) * (1 - mix) + channel(stops[stop + 1], at) * mix)})`;
}

function sumSquares(each, side) {
  const kinds = [...element("matrix-controls").kind].map((box) => box.checked);
  const sums = { count: new Float64Array(side * side), bytes: new Float64Array(side * side) };
  forEachCell((from, to, kind, count, bytes) => {
    const [row, column] = [from - view.from, to - view.to];
    if (!kinds[kind] || Math.min(row, column) < 0 || Math.max(row, column) >= view.size) return;
    const square = Math.floor(row / each) * side + Math.floor(column / each);
    sums.count[square] += count;
    sums.bytes[square] += bytes;
  });
  return sums;
}

function drawMatrix() {
  const [canvas, controls] = [element("matrix"), element("matrix-controls")];
  const { pen, width, box, write } = prepare(canvas);
  if (!canvas.width) return;
  // Squares hold a round number of blocks, so that the labels are round too.
  const each = roundStep(view.size / MOST_SQUARES);
  const [side, margin] = [Math.ceil(view.size / each), 54];
  const pitch = (width - margin - 8) / side;
  const edge = (square) => margin + square * pitch;
  const [measure, sums] = [controls.measure.value, sumSquares(each, side)];
  const values = sums[measure];
  const most = greatest(values);
  const least = values.reduce((least, value) => (value > 0 ? Math.min(least, value) : least), most);
  // The scale spans at least a factor of four, so that slight differences look slight.
  const floor = Math.min(least, most / 4);
  const [stops, gap] = [colour("ramp").split(",").map((stop) => stop.trim()), pitch > 9 ? 1 : 0];
  box(colour("empty"), margin, margin, edge(side), edge(side));
  values.forEach((value, square) => {
    if (!value) return;
    const [row, column] = [Math.floor(square / side), square % side];
    const fill = shade(stops, Math.log(value / floor) / Math.log(most / floor));
    box(fill, edge(column), edge(row), edge(column + 1) - gap, edge(row + 1) - gap);
  });

  const labelAt = (block_, offset = 0) => ranks[clamp(block_ * block + offset, ranks.length - 1)][0];
  for (let square = 0; square < side; square += roundStep(40 / pitch)) {
    write(labelAt(view.to + square * each), edge(square + 0.5), margin - 11, "center");
    write(labelAt(view.from + square * each), margin - 7, edge(square + 0.5), "right");
  }
  write("to rank", edge(side / 2), 16, "center");
  pen.save();
  pen.rotate(-Math.PI / 2);
  write("from rank", -edge(side / 2), 8, "center");
  pen.restore();
  if (!most) write("no traffic", edge(side / 2), edge(side / 2), "center");
  element("least").textContent = most ? show[measure](Math.ceil(floor)) : "";
  element("most").textContent = most ? show[measure](most) : "";
  const ranksEach = each * block;
  element("resolution").textContent =
    ranksEach > 1 ? `Each square sums ${ranksEach} × ${ranksEach} ranks.` : "Each square is one pair of ranks.";
  controls.whole.disabled = view === wholeView;

  const squareAt = (event) => [event.offsetY, event.offsetX].map((place) => Math.floor((place - margin) / pitch));
  const isInside = (square) => square.every((index) => index >= 0 && index < side);
  const name = (start, square) => {
    const [first, last] = [labelAt(start + square * each), labelAt(Math.min(start + (square + 1) * each, start + view.size), -1)];
    return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
  };
  const picture = pen.getImageData(0, 0, canvas.width, canvas.height);
  let anchor = null;
  const selection = (event) => {
    const corner = squareAt(event).map((index) => clamp(index, side - 1));
    const size = 1 + Math.max(...corner.map((index, axis) => Math.abs(index - anchor[axis])));
    const [row, column] = corner.map((index, axis) => clamp(Math.min(index, anchor[axis]), side - size));
    return { row, column, size };
  };
  canvas.onpointerdown = (event) => {
    anchor = isInside(squareAt(event)) ? squareAt(event) : null;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (anchor) {
      const { row, column, size } = selection(event);
      pen.putImageData(picture, 0, 0);
      Object.assign(pen, { strokeStyle: colour("waiting"), lineWidth: 2 }).strokeRect(edge(column), edge(row), size * pitch, size * pitch);
    }
    const [row, column] = squareAt(event);
    const figures = () => `${show.bytes(sums.bytes[row * side + column])} in ${show.count(sums.count[row * side + column])} transfers`;
    tell(event, isInside([row, column]) ? [`${name(view.from, row)} → ${name(view.to, column)}`, figures()] : null);
  };
  canvas.onpointerup = (event) => {
    if (!anchor) return;
    const { row, column, size } = selection(event);
    const span = Math.min(size * each, blocks);
    const start = (first, square) => clamp(first + square * each, blocks - span);
    if (span > 1) view = { from: start(view.from, row), to: start(view.to, column), size: span };
    drawMatrix();
  };
  canvas.onpointercancel = drawMatrix;
}

parts.forEach((part, index) => {
  element("time-legend").append(Object.assign(document.createElement("span"), { className: part, textContent: part }));
  element("time-controls").order.add(new Option(`by ${part}`, index));
});
const totals = [0, 0, 0];
forEachCell((_from, _to, kind, _count, bytes) => (totals[kind] += bytes));
document.querySelectorAll("#matrix-controls small").forEach((small, kind) => (small.textContent = show.bytes(totals[kind])));
element("time-controls").onchange = drawTime;
element("matrix-controls").onchange = drawMatrix;
element("matrix-controls").whole.onclick = () => {
  view = wholeView;
  drawMatrix();
};
document.querySelectorAll("canvas").forEach((canvas) => (canvas.onpointerleave = (event) => tell(event, null)));
const draw = () => [drawTime, drawMatrix].forEach((chart) => chart());
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
addEventListener("resize", draw);
draw();
