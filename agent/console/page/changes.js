import { byId, empty, html, show, table } from './dom.js';
import { ABSENT, clock, count, runs } from './format.js';

const MOST_CHANGES = 100;

let changed = () => {};

/** @param {() => void} listener */
export function onChanged(listener) {
  changed = listener;
}

/** For whatever has changed a setting, or may have. */
export const announceChange = () => changed();

/** @param {Confirmation} confirmation @returns {Change['settings']} */
export const moved = ({ before, after }) =>
  Object.fromEntries(
    Object.keys(after)
      .filter((name) => before[name] !== after[name])
      .map((name) => [name, { before: before[name], after: after[name] }]),
  );

/** @param {Change['settings']} settings */
export const difference = (settings = {}) =>
  html(
    'span',
    'difference',
    Object.keys(settings).length === 0 && 'no value changes',
    ...Object.entries(settings).map(([name, { before = ABSENT, after = ABSENT }]) =>
      html('span', '', `${name} ${before} → `, html('b', '', String(after))),
    ),
  );

/** @param {{changes: Change[]} | string} answer A string says why there is none. */
export function showChanges(answer) {
  if (typeof answer === 'string') return show(byId('changes'), empty(answer));
  const { changes } = answer;
  if (changes.length === 0) return show(byId('changes'), empty('No changes.'));
  const rows = changes
    .slice(-MOST_CHANGES)
    .reverse()
    .map((change) => [
      html('time', { datetime: change.time, title: change.time }, clock(change.time)),
      html(
        'span',
        '',
        change.breaker === undefined ? change.pool : `breaker ${change.breaker}`,
        html(
          'small',
          '',
          [change.application, runs(change.process_indexes)].filter(Boolean).join(' · process '),
        ),
      ),
      [change.source, change.action, change.preset, change.ttl && `for ${change.ttl}`]
        .filter(Boolean)
        .join(' '),
      difference(change.settings),
      change.reason,
    ]);
  show(
    byId('changes'),
    table(['Time', 'Of', 'Source', 'Change', 'Reason'], rows),
    changes.length > rows.length &&
      html('p', 'hint', `The latest ${rows.length} of ${count(changes.length)}.`),
  );
}
