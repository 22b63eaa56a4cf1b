// Breakers, limits, presets and levels: in Chromium, against a real agent and real pools.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openConsole } from './browser.ts';
import { Agent, ODD_NAME, ODD_TEXT, eventually } from './rig.ts';

async function statesOfBreakers(agent: Agent) {
  const answer = JSON.parse(await agent.cli('breakers', '--json')) as {
    breakers: { state: string }[];
  };
  return answer.breakers.map(({ state }) => state);
}

test('shows an open breaker first, and forces, retimes and resets the chosen one', async (t) => {
  const agent = new Agent();
  const odd = `"${ODD_NAME}"`;
  const application = await agent.application(
    'shop',
    ...['create calm 2 10', 'create upstreams 2 20'],
    ...[`guard ${odd} upstreams`, 'guard maps upstreams'],
  );
  await agent.cli('breaker', 'maps', '--window', '10m', '--timeout', '1m');
  application.tell('provoke maps 5 ok', 'provoke maps 5 fail', 'provoke maps 2 hopeless');
  await eventually(async () => assert.match(await agent.cli('top'), /\nbreaker open .* maps open/));
  const { page, see } = await openConsole(t, agent);
  const click = (name: string) =>
    page.locator('#breaker-form').getByRole('button', { name }).click();
  await see('#heading', 'upstreams Breaker open');
  await see('[aria-label=maps]', /^maps Open .*After each 5s one is tried/);
  await see('[aria-label=maps]', /OK 5 Error 5 Short circuited 2 Fallbacks 5 Failed fallbacks 2/);
  application.tell(`provoke ${odd} 3 ok`, `provoke ${odd} 1 fail`);
  await see('.window', /^25% errors: 1 of 4 calls in 10s Opens at 50% of at least 10 calls/);

  await page.getByRole('article', { name: 'maps' }).getByRole('button').click();
  await click('Force closed');
  await see('#breaker-outcome', /Preview, for 30m.*force none → closed/);
  assert.deepEqual(await statesOfBreakers(agent), ['closed', 'open']);
  await click('Apply');
  await see(
    '[aria-label=maps]',
    /^maps Forced closed .* Manual layer sets force closed for another/,
  );
  await see('#changes', /breaker maps .* force none → closed/);
  await click('Automatic');
  await click('Apply');
  await see('[aria-label=maps]', /^maps Closed/);

  // A preview does not outlive the choice of another breaker.
  await click('Force open');
  await see('#breaker-outcome', 'Preview');
  await page.getByRole('article', { name: ODD_TEXT }).getByRole('button').click();
  assert.ok(await page.locator('#breaker-apply').isDisabled());
  await page.keyboard.type('250ms\n');
  await see('#breaker-outcome', /: timeout 1s → 250ms$/);
  await click('Apply');
  await see('#breaker-outcome', `${ODD_TEXT}: in force until`);
  await click('Reset');
  await page.getByRole('button', { name: 'Remove overrides' }).click();
  await see('#breaker-outcome', 'timeout 250ms → 1s');
  assert.equal(await page.locator('#app img').count(), 0);

  await page.getByRole('option', { name: 'calm' }).click();
  await page.locator('#breaker-form').waitFor({ state: 'hidden' });
  await page.locator('#filter').fill('maps');
  await see('#pools', /^upstreams(?!.*calm)/);
});

test('sets a rate limit, and tells its refusals from lost work', async (t) => {
  const agent = new Agent();
  const application = await agent.application('shop', 'create settle 1 1000');
  const { page, see, press } = await openConsole(t, agent);
  await page.locator('#resize summary').click();
  const limits = page.getByRole('group', { name: 'How fast tasks are admitted' });
  await limits.getByLabel(/^Rate limit/).fill('1/s');
  await press('Enter');
  await page.locator('#apply').click();
  await see('#notes', 'Admits at most 1/s in all.');
  // Every setting of the table has a place of its own.
  assert.equal(await page.getByRole('group', { name: 'Other', exact: true }).count(), 0);
  application.tell('post settle 100 ""');
  await see('#heading', 'Rate limited');
  await see('#notes', /That refuses [\d.]+ tasks a second/);

  await agent.cli('reset', 'settle');
  application.tell('hold settle 1000 ""');
  await see('#heading', 'Overloaded');
});

const POLICY = `pools:
  - {pool: tuned, autotune: true}
presets:
  lunch:
    pools: [{pool: settle, queue_capacity: 77}]
  sale:
    pools: [{pool: settle, max_threads: 9}]
    breakers: [{breaker: maps, timeout: 3s}]
  huge:
    pools: [{pool: settle, max_threads: 500}]
schedules:
  - {name: all-day, zone: UTC, times: [00:00-12:00, 12:00-00:00], presets: lunch}`;

test('says what steers a pool, and applies and ends a preset after asking', async (t) => {
  const agent = new Agent(POLICY);
  await agent.application('shop', 'create settle 2 10', 'create tuned 2 10', 'guard maps settle');
  await agent.cli('degrade', '2', '--application', 'shop', '--reason', ODD_NAME);
  await agent.cli('forecast', 'settle', '--rate', '800', '--for', '10m');
  await eventually(async () =>
    assert.match(await agent.cli('top'), /settle .* level 2, schedule:lunch/),
  );
  const { page, see, press } = await openConsole(t, agent);
  const click = (name: string) => page.getByRole('button', { name }).click();
  await page.getByRole('option', { name: 'tuned' }).click();
  await see('#notes', /Autotune is \w+, at 2 threads/);
  await page.getByRole('option', { name: 'settle' }).click();
  await see('#heading', 'settle Degraded');
  for (const text of ['Degradation level 2.', ODD_TEXT, 'Forecast of 800', 'preset lunch, sets'])
    await see('#notes', text);
  await see(
    '#presets',
    /lunch pool settle: queue_capacity 77 schedule .* all-day .* In force until/,
  );

  await click('Apply huge');
  await see('#preset-outcome', 'bound of 32');
  await click('Apply sale');
  await see('#confirm', /for 30m\? pool settle.* max_threads 2 → 9 breaker maps.* timeout 1s → 3s/);
  await press('Enter');
  assert.doesNotMatch(await agent.cli('top'), /manual/);
  await click('Apply sale');
  await click('Apply preset');
  await see('#preset-outcome', 'sale: in force until');
  await see('#notes', 'Manual layer, preset sale, sets max_threads 9 for another');
  await click('End sale');
  await click('End preset');
  await see('#preset-outcome', /removed 2 overrides.* max_threads 9 → 2/);
});
