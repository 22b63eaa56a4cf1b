// How task times were spread, a column for each sample and a row for each power of two.

import { empty, html, svg } from './dom.js';
import { duration, percent, plural } from './format.js';

const SHADES = 6;
const FEWEST_ROWS = 8;
/** The last bucket has no upper end. */
const HIGHEST_BOUND = 10;

/** @param {Octaves | undefined} octaves */
const total = (octaves) => octaves?.counts.reduce((sum, tasks) => sum + tasks, 0) ?? 0;

/** @param {Octaves | undefined} octaves */
function describe(octaves) {
  if (!octaves) return 'no tasks';
  const most = Math.max(...octaves.counts);
  const exponent = octaves.first_exponent + octaves.counts.indexOf(most);
  const range =
    exponent > HIGHEST_BOUND
      ? `above ${duration(2 ** HIGHEST_BOUND)}`
      : `${exponent > -20 ? duration(2 ** (exponent - 1)) : 0} to ${duration(2 ** exponent)}`;
  return `${plural(total(octaves), 'task')}, ${percent(most / total(octaves))} of them ${range}`;
}

/** @param {import('./plot.js').Plot} plot @param {'wait' | 'run'} phase */
export function heatmap(plot, phase) {
  const { samples, cursor } = plot.timeline;
  const columns = samples.flatMap((sample) => sample[phase] ?? []);
  if (columns.length === 0) return [empty(`No ${phase} time was recorded in these minutes.`)];

  let lowest = Math.min(...columns.map((column) => column.first_exponent));
  let highest = Math.max(
    ...columns.map((column) => column.first_exponent + column.counts.length - 1),
  );
  lowest = Math.max(-20, lowest - Math.max(0, (FEWEST_ROWS - (highest - lowest + 1)) >> 1));
  highest = Math.max(highest, Math.min(lowest + FEWEST_ROWS - 1, HIGHEST_BOUND));
  const rowHeight = (plot.bottom - plot.top) / (highest - lowest + 1);
  /** @param {number} exponent */
  const y = (exponent) => plot.top + (highest - exponent) * rowHeight;

  const shades = Array.from({ length: SHADES }, () => '');
  for (const sample of samples) {
    const octaves = sample[phase];
    const all = total(octaves);
    const left = Math.round(plot.x(sample.age_seconds + sample.seconds));
    const width = Math.round(plot.x(sample.age_seconds)) - left;
    octaves?.counts.forEach((tasks, i) => {
      if (tasks === 0) return;
      // The root keeps a thin tail in sight.
      const shade = Math.min(SHADES - 1, Math.floor(Math.sqrt(tasks / all) * SHADES));
      const drawn = width > 5 ? width - 1 : width;
      shades[shade] +=
        `M${left} ${y(octaves.first_exponent + i)}h${drawn}v${rowHeight - 1}h${-drawn}z`;
    });
  }

  const grid = [];
  for (let power = -6; power <= 3; ++power) {
    for (const factor of highest - lowest > 11 ? [1] : [1, 2, 5]) {
      const seconds = factor * 10 ** power;
      const exponent = Math.log2(seconds);
      if (exponent > lowest - 1 && exponent <= Math.min(highest, HIGHEST_BOUND)) {
        grid.push(plot.gridLine(y(exponent), duration(seconds)));
      }
    }
  }

  const ramp = html(
    'span',
    'ramp',
    'few',
    ...shades.map((_, shade) => html('i', `shade-${shade}`)),
    'most of the tasks',
  );
  const readout =
    cursor && html('b', '', `${Math.round(cursor.age_seconds)} s ago: ${describe(cursor[phase])}`);
  return [
    html('p', 'legend', readout ?? ramp),
    plot.draw(...grid, ...shades.map((d, shade) => svg('path', { class: `shade-${shade}`, d }))),
  ];
}
