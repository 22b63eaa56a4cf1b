// The resize form. Apply sends exactly the request that was previewed; any edit asks for another.

import { call, messageOf, poolPath, statusOf } from './api.js';
import { difference } from './changes.js';
import { byId, html, show } from './dom.js';
import { clock, count, plural, words } from './format.js';

const SIZES = ['core_threads', 'max_threads', 'queue_capacity'];
/** Above a rehearsal, a change and its withdrawal at the agent's longest --confirm-timeout. */
const ANSWER_SECONDS = 100;

const form = byId('resize', HTMLFormElement);
const apply = byId('apply', HTMLButtonElement);
const outcome = byId('outcome');
const dialog = byId('confirm-reset', HTMLDialogElement);

/** @typedef {{path: string, body: Record<string, unknown>}} ChangeRequest */

/** @type {Pool | undefined} */
let pool;
/** @type {ChangeRequest | undefined} */
let previewed;
/** Rises at each edit, so that a late preview is dropped. */
let edition = 0;
let changed = () => {};

const settingInputs = () =>
  /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([
    ...form.querySelectorAll('[data-setting]'),
  ]);

function forgetPreview() {
  ++edition;
  previewed = undefined;
  apply.disabled = true;
  show(outcome);
}

/** @param {Pool} of @param {SettingSpec} spec */
function field(of, { name, help, form: grammar, choices }) {
  const now = String(of.settings[name]);
  const source = of.sources[name] ?? 'code';
  const bound = choices ? undefined : of.bounds[name];
  const attributes = { name, 'data-setting': '', title: `${help}: ${grammar}` };
  return html(
    'label',
    'field',
    html('span', '', words(name)),
    choices
      ? html(
          'select',
          attributes,
          html('option', { value: '' }, 'unchanged'),
          ...choices.map((choice) => html('option', '', choice)),
        )
      : html('input', attributes),
    html(
      'small',
      '',
      'now ',
      html('b', '', now),
      source !== 'code' && ` (${source})`,
      bound !== undefined && ` · ≤\u00a0${typeof bound === 'number' ? count(bound) : bound}`,
    ),
  );
}

/** @param {Pool} of */
const target = (of) =>
  new FormData(form).has('one_process') ? of : { application: of.application, pool: of.pool };

/** @param {string} severity @param {...import('./dom.js').Child} children */
const say = (severity, ...children) => show(outcome, html('div', `note ${severity}`, ...children));

/** @param {string} severity @param {string} title @param {Outcome} answer */
function sayOutcome(severity, title, { pools, warning }) {
  const rows = pools.map(({ process_index, before, after }) => {
    const moved = Object.keys(after).filter((name) => before[name] !== after[name]);
    const settings = Object.fromEntries(
      moved.map((name) => [name, { before: before[name], after: after[name] }]),
    );
    return html('p', '', `Process ${process_index}: `, difference(settings));
  });
  say(
    warning ? 'warning' : severity,
    html('strong', '', title),
    ...rows,
    warning && html('p', '', warning),
  );
}

async function preview() {
  if (!pool) return;
  forgetPreview();
  const turn = edition;
  /** @type {ChangeRequest['body']} */
  const body = {};
  for (const [name, value] of new FormData(form)) {
    if (name !== 'one_process' && typeof value === 'string' && value.trim())
      body[name] = value.trim();
  }
  if (!settingInputs().some((input) => input.name in body)) {
    return say('warning', 'Enter a new value for at least one setting.');
  }
  const path = poolPath(target(pool));
  say('info', 'Asking the pool…');
  try {
    /** @type {Outcome} */
    const answer = await call(path, {
      method: 'PATCH',
      body: { ...body, dry_run: true },
      seconds: ANSWER_SECONDS,
    });
    if (turn !== edition) return;
    const lasts = typeof body.ttl === 'string' ? `for ${body.ttl}` : 'until reset';
    sayOutcome('info', `Preview, ${lasts}. Nothing has changed yet.`, answer);
    previewed = { path, body };
    apply.disabled = false;
  } catch (error) {
    if (turn === edition) say('critical', messageOf(error));
  }
}

/**
 * Its result is shown even if another pool has been selected meanwhile, so it names the pool.
 * @param {string} path
 * @param {import('./api.js').Options} options
 * @param {(answer: Outcome) => string} title
 */
async function change(path, options, title) {
  const name = pool?.pool;
  forgetPreview();
  const turn = edition;
  say('info', 'Waiting for the pool to confirm…');
  outcome.focus();
  try {
    /** @type {Outcome} */
    const answer = await call(path, { ...options, seconds: ANSWER_SECONDS });
    if (turn === edition) for (const input of settingInputs()) input.value = '';
    sayOutcome('ok', `${name}: ${title(answer)}`, answer);
  } catch (error) {
    say(
      'critical',
      messageOf(error),
      statusOf(error) === 0 && ` Whether ${name} changed is unknown: see the change log.`,
    );
  }
  changed();
}

/** @param {Pool} latest @param {SettingSpec[]} specs @param {boolean} isAnother */
export function showResize(latest, specs, isAnother) {
  pool = latest;
  const offered = specs.filter((spec) => spec.name in latest.settings);
  const isSize = (/** @type {SettingSpec} */ spec) => SIZES.includes(spec.name);
  const before = settingInputs()
    .map((input) => input.name)
    .join();
  show(byId('sizes'), ...offered.filter(isSize).map((spec) => field(latest, spec)));
  show(
    byId('other-settings'),
    ...offered.filter((spec) => !isSize(spec)).map((spec) => field(latest, spec)),
  );
  show(
    byId('scope'),
    `Only process ${latest.process_index}, not every process of ${latest.application}`,
  );
  byId('ask-reset', HTMLButtonElement).disabled = latest.overrides.length === 0;
  if (
    isAnother ||
    before !==
      settingInputs()
        .map((input) => input.name)
        .join()
  ) {
    dialog.close('');
    form.reset();
    forgetPreview();
  }
}

export const focusResize = () => settingInputs()[0]?.focus();

/** Fills the form with what differs from now, and previews it. @param {Settings} settings */
export function proposeSettings(settings) {
  for (const input of settingInputs()) {
    const value = settings[input.name];
    input.value = value === undefined || value === pool?.settings[input.name] ? '' : String(value);
    if (input.value) input.closest('details')?.setAttribute('open', '');
  }
  focusResize();
  void preview();
}

/** @param {() => void} listener */
export function onChanged(listener) {
  changed = listener;
}

form.addEventListener('input', forgetPreview);
form.addEventListener('submit', (event) => {
  event.preventDefault();
  void preview();
});

apply.addEventListener('click', () => {
  if (!previewed) return;
  void change(
    previewed.path,
    { method: 'PATCH', body: previewed.body },
    ({ expires_at }) => `in force until ${expires_at ? clock(expires_at) : 'reset'}.`,
  );
});

byId('ask-reset').addEventListener('click', () => {
  if (!pool) return;
  const where =
    'process_index' in target(pool)
      ? `that are for process ${pool.process_index} alone`
      : `in every process of ${pool.application}`;
  show(
    byId('confirm-text'),
    'Remove the overrides of ',
    html('strong', '', pool.pool),
    ` ${where}?`,
  );
  dialog.returnValue = '';
  dialog.showModal();
});

dialog.addEventListener('close', () => {
  if (!pool || dialog.returnValue !== 'reset') return;
  void change(
    poolPath(target(pool), '/override'),
    { method: 'DELETE' },
    ({ removed = 0 }) => `removed ${plural(removed, 'override')}.`,
  );
});
