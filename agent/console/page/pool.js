// The selected pool: fetches what its cards show, and keeps one pool's data off another's page.

import { showAdvice, showBreakdown } from './advice.js';
import { call, keyOf, messageOf, poolPath, statusOf } from './api.js';
import { showChanges } from './changes.js';
import { showCharts } from './charts.js';
import { byId, chosen, show } from './dom.js';
import { showRadar } from './radar.js';
import { onChanged, showResize } from './resize.js';
import { offerStacks } from './stacks.js';
import { showSummary } from './summary.js';

const SLOW_REFRESH_MS = 5000;

/** @type {PoolId | undefined} */
let wanted;
let shownKey = '';
let newestRefresh = 0;
let slowPartsAt = 0;
let newestSlowParts = 0;

/** @param {string} text */
function showNoPool(text) {
  byId('pool').hidden = true;
  byId('no-pool').hidden = false;
  show(byId('no-pool'), text);
  slowPartsAt = 0;
}

/** Advice and the change log, which move slowly and must not hold up the rest. */
function refreshSlowParts() {
  const id = wanted;
  if (!id) return;
  slowPartsAt = Date.now();
  const turn = ++newestSlowParts;
  /** @type {<T>(path: string, draw: (answer: T | string) => void) => Promise<void>} */
  const load = async (path, draw) => {
    const answer = await call(path).catch(messageOf);
    if (turn === newestSlowParts) draw(answer);
  };
  // A resize reaches every process, so the advice is for them all: the busiest decides.
  const everyProcess = { application: id.application, pool: id.pool };
  const query = new URLSearchParams(everyProcess).toString();
  void load(poolPath(everyProcess, '/advice'), showAdvice);
  void load(chosen('whose') === 'all' ? 'changes' : `changes?${query}`, showChanges);
}

/**
 * Throws if the agent is out of reach.
 * @param {PoolId | undefined} id
 * @param {OverviewRow | undefined} row Absent if the pool has ended.
 */
export async function refreshPool(id, row) {
  const turn = ++newestRefresh;
  wanted = id;
  if (!id) {
    return showNoPool(
      'No pools yet. One appears when an application on this agent’s socket creates it.',
    );
  }
  const ended = `${id.pool} (${id.application}, process ${id.process_index}) has ended, or its process has lost the agent.`;
  if (!row) return showNoPool(ended);
  const switched = keyOf(id) !== shownKey;
  byId('pool').inert = switched;

  /** @type {[{pools: [Pool]}, {pools: [PoolHistory]}, {settings: SettingSpec[]}]} */
  let answers;
  try {
    answers = await Promise.all([
      call(poolPath(id)),
      call(poolPath(id, '/history')),
      settingSpecs(),
    ]);
  } catch (error) {
    const status = statusOf(error);
    if (status !== 400 && status !== 404) throw error;
    if (turn === newestRefresh) showNoPool(status === 404 ? ended : messageOf(error));
    return;
  }
  if (turn !== newestRefresh) return;

  const [pool, history] = [answers[0].pools[0], answers[1].pools[0]];
  const silent = row.state === 'not_reporting';
  shownKey = keyOf(id);
  byId('no-pool').hidden = true;
  byId('pool').hidden = byId('pool').inert = false;
  byId('pool').classList.toggle('silent', silent);
  showSummary(row, pool);
  showCharts(history);
  showRadar(history.rejections);
  showBreakdown(silent ? undefined : pool.stats.time_shares);
  showResize(pool, answers[2].settings, switched);
  if (switched) {
    offerStacks(id);
    showAdvice('Loading…');
    showChanges('Loading…');
  }
  if (switched || Date.now() - slowPartsAt >= SLOW_REFRESH_MS) refreshSlowParts();
}

/** @type {{settings: SettingSpec[]} | undefined} */
let specs;
async function settingSpecs() {
  return (specs ??= /** @type {{settings: SettingSpec[]}} */ (await call('settings')));
}

byId('whose').addEventListener('change', refreshSlowParts);
onChanged(refreshSlowParts);
