// Numbers as text. What is absent is a dash, and what is above 0 never rounds to 0.

export const ABSENT = '–';

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** @param {number} value */
const threeDigits = (value) => String(Number(value.toPrecision(3)));

/** @param {number | undefined} value */
export const count = (value) => (value === undefined ? ABSENT : whole.format(value));

/** For rates and axes. @param {number | undefined} value */
export function compact(value) {
  if (value === undefined) return ABSENT;
  if (value > 0 && value < 0.05) return '<0.1';
  return short.format(value < 10 ? Number(value.toFixed(1)) : Math.round(value));
}

/** @param {number | undefined} seconds */
export function duration(seconds) {
  if (seconds === undefined) return ABSENT;
  if (seconds < 999.5e-6) return `${threeDigits(seconds * 1e6)} µs`;
  if (seconds < 0.9995) return `${threeDigits(seconds * 1e3)} ms`;
  if (seconds < 120) return `${threeDigits(seconds)} s`;
  return seconds < 7200 ? `${threeDigits(seconds / 60)} min` : `${threeDigits(seconds / 3600)} h`;
}

/** @param {number | undefined} part @param {number | undefined} all */
export const share = (part, all) => (part === undefined || !all ? undefined : part / all);

/** @param {number | undefined} value */
export function percent(value) {
  if (value === undefined) return ABSENT;
  if (value > 0 && value < 0.005) return '<1%';
  return value < 1 && value >= 0.995 ? '>99%' : `${Math.round(value * 100)}%`;
}

/** "queue_full" as "Queue full". Only for the product's own words. @param {string} name */
export const words = (name) =>
  name
    .replaceAll('_', ' ')
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/^(Ok|Cpu)\b/, (word) => word.toUpperCase());

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** Such as "0–199, 204". @param {number[]} rising */
export const runs = (rising) =>
  rising
    .map((one, i) => (rising[i - 1] === one - 1 && rising[i + 1] === one + 1 ? '–' : one))
    .join(', ')
    .replace(/(, –)+, /g, '–');

/** @param {Settings} settings */
export const settingsText = (settings) =>
  Object.entries(settings)
    .map((pair) => pair.join(' '))
    .join(', ');

/** In the browser's time zone, with the date unless it is today. @param {string | number} time */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    dateStyle: today ? undefined : 'medium',
    timeStyle: 'medium',
    hourCycle: 'h23',
  });
}
