// Whose tasks were rejected, or why.

import { byId, chosen, empty, html, show, svg } from './dom.js';
import { compact, count, words } from './format.js';

const MOST_AXES = 8;
const RADIUS = 98;
const LONGEST_LABEL = 14;

/** @type {PoolHistory['rejections'] | undefined} */
let latest;

/** @param {string} name */
function shorten(name) {
  const letters = [...name];
  return letters.length <= LONGEST_LABEL
    ? name
    : `${letters.slice(0, 5).join('')}…${letters.slice(-7).join('')}`;
}

/** @param {{name: string, value: number}[]} axes */
function radar(axes) {
  // Fewer than three spokes enclose nothing, so some may go unnamed.
  const spokes = Array.from({ length: axes.length < 3 ? 6 : axes.length }, (_, i) => i);
  // No spoke points straight to the side, where its name would need the most room.
  const turn = spokes.length % 4 === 0 ? 0.5 : 0;
  /** @type {(spoke: number, radius: number) => [number, number]} */
  const at = (spoke, radius) => {
    const angle = (2 * Math.PI * (spoke + turn)) / spokes.length;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  };
  const most = Math.max(...axes.map((axis) => axis.value));
  const point = (/** @type {number} */ i) => at(i, (RADIUS * (axes[i]?.value ?? 0)) / most);
  const description = axes.map(({ name, value }) => `${name}: ${count(value)}`).join(', ');
  return svg(
    'svg',
    { class: 'radar', viewBox: '-208 -140 416 280', role: 'img', 'aria-label': description },
    ...[1, 2, 3].map((ring) =>
      svg('polygon', {
        class: 'grid',
        points: spokes.map((i) => at(i, (RADIUS * ring) / 3)).join(' '),
      }),
    ),
    svg('path', {
      class: 'grid',
      d: spokes.map((i) => `M0 0L${at(i, RADIUS).join(' ')}`).join(''),
    }),
    svg('polygon', { class: 'shape', points: spokes.map(point).join(' ') }),
    ...axes.map(({ name, value }, i) => {
      const [x, y] = at(i, RADIUS + 9);
      const [cx, cy] = point(i);
      const anchor = Math.abs(x) < 1 ? 'middle' : x > 0 ? 'start' : 'end';
      const baseline = y + (y / RADIUS) * 11 - 3;
      return svg(
        'g',
        { 'text-anchor': anchor },
        svg('title', '', `${name}: ${count(value)}`),
        value > 0 && svg('circle', { cx, cy, r: 3 }),
        svg('text', { x, y: baseline }, shorten(name)),
        svg('text', { x, y: baseline + 15, class: 'value' }, compact(value)),
      );
    }),
  );
}

function draw() {
  if (!latest) return;
  const rejected = latest.by_reason.some((reason) => reason.total > 0);
  if (!rejected) return show(byId('radar'), empty('This pool has rejected nothing.'));

  const isRecent = latest.by_reason.some((reason) => reason.recent);
  const value = (/** @type {Rejections} */ item) => (isRecent ? (item.recent ?? 0) : item.total);
  const byTag = chosen('axes') === 'by_tag' && latest.by_tag.some(value);
  const items = (byTag ? latest.by_tag : latest.by_reason).map((item) => ({
    name: byTag ? item.name : words(item.name),
    value: value(item),
  }));
  const axes = items
    .toSorted((a, b) => b.value - a.value)
    .slice(0, MOST_AXES)
    .sort((a, b) => a.name.localeCompare(b.name));

  const window = `${Math.round(latest.window_seconds)} s`;
  const all = count(latest.by_reason.reduce((sum, reason) => sum + value(reason), 0));
  let caption = isRecent
    ? `${all} in the last ${window}`
    : `None in the last ${window}; ${all} since it started`;
  if (items.length > axes.length) caption += `. Top ${axes.length} shown`;
  if (!byTag && chosen('axes') === 'by_tag') caption += '. None had a tag';
  show(
    byId('radar'),
    html('p', 'legend', `${caption}.`),
    html('div', isRecent ? 'bad' : 'second', radar(axes)),
  );
}

/** @param {PoolHistory['rejections']} rejections */
export function showRadar(rejections) {
  latest = rejections;
  draw();
}

byId('axes').addEventListener('change', draw);
