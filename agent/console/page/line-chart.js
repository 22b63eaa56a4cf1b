import { html, svg } from './dom.js';
import { compact } from './format.js';

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {'main' | 'second' | 'limit' | 'bad'} style
 * @property {(sample: Sample) => number | undefined} value
 * @property {(value: number | undefined) => string} format
 */

/** A round number, at least `value`, whose half is whole too. @param {number} value */
function axisTop(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((factor) => Math.round(factor * power));
  return tops.find((top) => top >= value && top % 2 === 0) ?? 2;
}

/**
 * The stretches in which a series is known, as [age, value]. A line never crosses what is not.
 * @param {Sample[]} samples
 * @param {Series} series
 */
function stretches(samples, series) {
  /** @type {[number, number][][]} */
  const all = [[]];
  for (const sample of samples) {
    const value = series.value(sample);
    if (value === undefined || sample.after_gap) all.push([]);
    if (value !== undefined) all.at(-1)?.push([sample.age_seconds, value]);
  }
  return all.filter((points) => points.length > 0);
}

/** @param {import('./plot.js').Plot} plot @param {Series[]} all */
export function lineChart(plot, all) {
  const { samples, cursor } = plot.timeline;
  /** @param {Series[]} some */
  const highest = (some) =>
    Math.max(0, ...some.flatMap((series) => samples.map((sample) => series.value(sample) ?? 0)));
  // A limit far above the values would flatten them. It then stands only in the legend.
  const measured = all.filter((series) => series.style !== 'limit');
  const drawn = highest(all) > 20 * Math.max(highest(measured), 1) ? measured : all;
  const top = axisTop(highest(drawn));
  /** @param {number} value */
  const y = (value) => plot.bottom - (value / top) * (plot.bottom - plot.top);

  const lines = drawn.toReversed().map((series) => {
    let line = '';
    let area = '';
    for (const points of stretches(samples, series)) {
      // A setting jumps; it does not slide.
      const path = points
        .map(([age, value], i) =>
          i === 0
            ? `M${plot.x(age)} ${y(value)}h0`
            : series.style === 'limit'
              ? `H${plot.x(age)}V${y(value)}`
              : `L${plot.x(age)} ${y(value)}`,
        )
        .join('');
      line += path;
      area += `${path}V${plot.bottom}H${plot.x(points[0]?.[0] ?? 0)}z`;
    }
    return svg(
      'g',
      series.style,
      svg('path', { class: 'area', d: area }),
      svg('path', { class: 'line', d: line }),
    );
  });

  const legend = all.map((series) =>
    html(
      'span',
      `key ${series.style}`,
      series.name,
      cursor && html('b', '', ` ${series.format(series.value(cursor))}`),
    ),
  );
  return [
    html('p', 'legend', ...legend),
    plot.draw(
      ...[0, top / 2, top].map((value) => plot.gridLine(y(value), compact(value))),
      ...lines,
    ),
  ];
}
