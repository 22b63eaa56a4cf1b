// The four charts over time, with one cursor that the pointer or the arrow keys move.

import { byId, chosen, empty, show } from './dom.js';
import { compact, count } from './format.js';
import { heatmap } from './heatmap.js';
import { lineChart } from './line-chart.js';
import { Plot } from './plot.js';

/** @typedef {import('./line-chart.js').Series} Series */

/** @type {(name: string, style: Series['style'], field: 'active' | 'threads' | 'max_threads' | 'queued' | 'queue_capacity') => Series} */
const gauge = (name, style, field) => ({
  name,
  style,
  value: (sample) => sample[field],
  format: count,
});

/**
 * Across a gap there is only an average, which would pass for the rate at its end.
 * @type {(name: string, style: Series['style'], field: 'completed' | 'rejected') => Series}
 */
const rate = (name, style, field) => ({
  name,
  style,
  value: (sample) => (sample.after_gap ? undefined : sample[field] / sample.seconds),
  format: compact,
});

/** @param {string} id @param {Series[]} series */
const lines = (id, ...series) => ({
  element: byId(id),
  height: 150,
  left: 36,
  draw: (/** @type {Plot} */ plot) => lineChart(plot, series),
});

const CHARTS = [
  lines(
    'threads-chart',
    gauge('Busy', 'main', 'active'),
    gauge('Started', 'second', 'threads'),
    gauge('Max', 'limit', 'max_threads'),
  ),
  lines(
    'queue-chart',
    gauge('Waiting', 'main', 'queued'),
    gauge('Capacity', 'limit', 'queue_capacity'),
  ),
  lines('rate-chart', rate('Completed', 'main', 'completed'), rate('Rejected', 'bad', 'rejected')),
  {
    element: byId('heatmap'),
    height: 250,
    left: 52,
    draw: (/** @type {Plot} */ plot) => heatmap(plot, chosen('phase') === 'run' ? 'run' : 'wait'),
  },
];

/** @type {Sample[]} */
let samples = [];
let span = 60;
/** @type {number | undefined} */
let cursorAge;

/** The sample whose time holds the cursor. */
function underCursor() {
  const age = cursorAge;
  if (age === undefined) return undefined;
  return samples.find((sample) => sample.age_seconds <= age) ?? samples.at(-1);
}

/** @param {(typeof CHARTS)[number]} chart */
const plotOf = ({ element, height, left }) =>
  new Plot({ samples, span, cursor: underCursor() }, element.clientWidth, height, left);

function draw() {
  // Every width is read before anything is written, so that the browser lays out once.
  for (const [chart, plot] of CHARTS.map(
    (chart) => /** @type {const} */ ([chart, plotOf(chart)]),
  )) {
    if (plot.width === 0) continue;
    show(chart.element, ...(samples.length > 0 ? chart.draw(plot) : [empty('No samples yet.')]));
  }
}

/** @param {number | undefined} age */
function moveCursor(age) {
  cursorAge = age;
  draw();
}

/** @param {PoolHistory} history */
export function showCharts(history) {
  samples = history.samples;
  const oldest = samples[0] ? samples[0].age_seconds + samples[0].seconds : 0;
  span = Math.min(history.span_seconds, Math.max(60, oldest));
  draw();
}

for (const chart of CHARTS) {
  const { element } = chart;
  element.addEventListener('pointermove', (event) => {
    moveCursor(plotOf(chart).age(event.clientX - element.getBoundingClientRect().left));
  });
  element.addEventListener('pointerleave', () => moveCursor(undefined));
  element.addEventListener('blur', () => moveCursor(undefined));
  element.addEventListener('keydown', (event) => {
    const cursor = underCursor();
    const at = cursor ? samples.indexOf(cursor) : samples.length;
    const to = {
      ArrowLeft: Math.max(at - 1, 0),
      ArrowRight: at + 1,
      Home: 0,
      End: samples.length - 1,
      Escape: -1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    moveCursor(samples[to]?.age_seconds);
  });
}
byId('phase').addEventListener('change', draw);
addEventListener('resize', draw);
