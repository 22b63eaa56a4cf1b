// A form that changes a pool or a breaker. Apply sends exactly the request that was previewed; any
// edit asks for another.

import { ANSWER_SECONDS, call, messageOf, nameOf, pathOf, statusOf } from './api.js';
import { announceChange, difference, moved } from './changes.js';
import { confirmed } from './confirm.js';
import { byId, html, show } from './dom.js';
import { clock, plural } from './format.js';
import { settingFields } from './setting-fields.js';

/** @typedef {{path: string, body: Record<string, unknown>}} ChangeRequest */

export class ChangeForm {
  /** @type {Pool | Breaker | undefined} */
  #subject;
  /** @type {ChangeRequest | undefined} */
  #previewed;
  /** Rises at each edit, so that a late preview is dropped. */
  #edition = 0;
  #form;
  #part;
  #apply;
  #groups;

  /**
   * @param {string} id
   * @param {string} prefix Of the ids of its parts.
   * @param {import('./setting-fields.js').Groups} groups
   */
  constructor(id, prefix, groups) {
    this.#form = byId(id, HTMLFormElement);
    const fields = document.importNode(byId('change-fields', HTMLTemplateElement).content, true);
    for (const part of fields.querySelectorAll('[id]')) part.id = prefix + part.id;
    this.#form.append(fields);
    this.#part = (/** @type {string} */ name) => byId(prefix + name);
    this.#apply = byId(`${prefix}apply`, HTMLButtonElement);
    this.#groups = groups;
    this.#form.addEventListener('input', () => this.#forgetPreview());
    this.#form.addEventListener('submit', (event) => {
      event.preventDefault();
      void this.#preview();
    });
    this.#apply.addEventListener('click', () => {
      if (!this.#previewed) return;
      void this.#change(
        this.#previewed.path,
        { method: 'PATCH', body: this.#previewed.body },
        ({ expires_at }) => `in force until ${expires_at ? clock(expires_at) : 'reset'}.`,
      );
    });
    this.#part('ask-reset').addEventListener('click', () => void this.#reset());
  }

  /** @param {Pool | Breaker} latest @param {SettingSpec[]} specs @param {boolean} isAnother */
  show(latest, specs, isAnother) {
    this.#subject = latest;
    const names = () => String(this.#inputs().map((input) => input.name));
    const before = names();
    const [first, others] = settingFields(latest, specs, this.#groups);
    show(this.#part('first-settings'), ...first);
    show(this.#part('other-settings'), ...others);
    show(
      this.#part('scope'),
      `Only process ${latest.process_index}, not every process of ${latest.application}`,
    );
    this.#part('ask-reset').toggleAttribute('disabled', latest.overrides.length === 0);
    if (isAnother || before !== names()) {
      this.#form.reset();
      this.#forgetPreview();
    }
  }

  focus() {
    this.#inputs()[0]?.focus();
  }

  /** Fills the form with these settings alone, and previews it. @param {Settings} settings */
  propose(settings) {
    for (const input of this.#inputs()) {
      input.value = String(settings[input.name] ?? '');
      if (input.value) input.closest('details')?.setAttribute('open', '');
    }
    this.focus();
    void this.#preview();
  }

  /** The same, for those that differ from now. @param {Settings} settings */
  proposeChanges(settings) {
    const now = this.#subject?.settings ?? {};
    this.propose(
      Object.fromEntries(Object.entries(settings).filter(([name, value]) => value !== now[name])),
    );
  }

  #inputs() {
    return /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([
      ...this.#form.querySelectorAll('[data-setting]'),
    ]);
  }

  #forgetPreview() {
    ++this.#edition;
    this.#previewed = undefined;
    this.#apply.disabled = true;
    show(this.#part('outcome'));
  }

  /** @param {Pool | Breaker} of */
  #target(of) {
    return new FormData(this.#form).has('one_process') ? of : { ...of, process_index: undefined };
  }

  /** @param {string} severity @param {...import('./dom.js').Child} children */
  #say(severity, ...children) {
    show(this.#part('outcome'), html('div', `note ${severity}`, ...children));
  }

  /** @param {string} severity @param {string} title @param {Outcome} answer */
  #sayOutcome(severity, title, { pools = [], breakers = [], warning }) {
    const rows = [...pools, ...breakers].map((one) =>
      html('p', '', `Process ${one.process_index}: `, difference(moved(one))),
    );
    this.#say(
      warning ? 'warning' : severity,
      html('strong', '', title),
      ...rows,
      warning && html('p', '', warning),
    );
  }

  async #preview() {
    if (!this.#subject) return;
    this.#forgetPreview();
    const turn = this.#edition;
    /** @type {ChangeRequest['body']} */
    const body = {};
    for (const [name, value] of new FormData(this.#form)) {
      if (name !== 'one_process' && typeof value === 'string' && value.trim())
        body[name] = value.trim();
    }
    if (!this.#inputs().some((input) => input.name in body)) {
      return this.#say('warning', 'Enter a new value for at least one setting.');
    }
    this.#say('info', 'Asking the application…');
    try {
      const path = pathOf(this.#target(this.#subject));
      /** @type {Outcome} */
      const answer = await call(path, {
        method: 'PATCH',
        body: { ...body, dry_run: true },
        seconds: ANSWER_SECONDS,
      });
      if (turn !== this.#edition) return;
      const lasts = typeof body.ttl === 'string' ? `for ${body.ttl}` : 'until reset';
      this.#sayOutcome('info', `Preview, ${lasts}. Nothing has changed yet.`, answer);
      this.#previewed = { path, body };
      this.#apply.disabled = false;
    } catch (error) {
      if (turn === this.#edition) this.#say('critical', messageOf(error));
    }
  }

  /**
   * Its result is shown even if something else has been selected meanwhile, so it gives the name.
   * @param {string} path
   * @param {import('./api.js').Options} options
   * @param {(answer: Outcome) => string} title
   */
  async #change(path, options, title) {
    const name = this.#subject && nameOf(this.#subject);
    this.#forgetPreview();
    const turn = this.#edition;
    this.#say('info', 'Waiting for the application to confirm…');
    this.#part('outcome').focus();
    try {
      /** @type {Outcome} */
      const answer = await call(path, { ...options, seconds: ANSWER_SECONDS });
      if (turn === this.#edition) for (const input of this.#inputs()) input.value = '';
      this.#sayOutcome('ok', `${name}: ${title(answer)}`, answer);
    } catch (error) {
      this.#say(
        'critical',
        messageOf(error),
        statusOf(error) === 0 && ` Whether ${name} changed is unknown: see the change log.`,
      );
    }
    announceChange();
  }

  async #reset() {
    const subject = this.#subject;
    if (!subject) return;
    const target = this.#target(subject);
    const where =
      target.process_index === undefined
        ? `in every process of ${subject.application}`
        : `that are for process ${subject.process_index} alone`;
    const name = html('strong', '', nameOf(subject));
    if (!(await confirmed('Remove overrides', 'Remove the overrides of ', name, ` ${where}?`)))
      return;
    // What the form shows may have ended while the question stood.
    if (!this.#subject || pathOf(this.#subject) !== pathOf(subject)) return;
    await this.#change(
      pathOf(target, '/override'),
      { method: 'DELETE' },
      ({ removed = 0 }) => `removed ${plural(removed, 'override')}.`,
    );
  }
}
