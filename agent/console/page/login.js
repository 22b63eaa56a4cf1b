import { endSession, hasSession, messageOf, startSession, statusOf } from './api.js';
import { byId, show } from './dom.js';

const form = byId('login');
const input = byId('login-link', HTMLInputElement);

/** @param {string} link */
const codeIn = (link) => /#code=(\w+)/.exec(link)?.[1];

/** @param {string} reason */
export function askToLogIn(reason) {
  endSession();
  for (const id of ['app', 'lost']) byId(id).hidden = true;
  for (const id of ['totals', 'connection']) show(byId(id));
  document.title = 'poolwatch';
  show(byId('login-reason'), reason);
  form.hidden = false;
  input.focus();
}

/** Calls `start` whenever the tab has become logged in. @param {() => void} start */
export function watchLogin(start) {
  /** @param {string | undefined} code @param {string} reason */
  async function enter(code, reason) {
    try {
      if (code) await startSession(code);
    } catch (error) {
      reason =
        statusOf(error) === 401
          ? 'That link has been used, has expired, or is for another agent.'
          : messageOf(error);
    }
    if (!hasSession()) return askToLogIn(reason);
    form.hidden = true;
    input.value = '';
    start();
  }

  function enterByAddress() {
    const code = codeIn(location.hash);
    if (code) history.replaceState(null, '', location.pathname);
    void enter(code, '');
  }

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    void enter(
      codeIn(input.value),
      'That is not a link from the console command: it has no #code=.',
    );
  });
  addEventListener('hashchange', enterByAddress);
  enterByAddress();
}
