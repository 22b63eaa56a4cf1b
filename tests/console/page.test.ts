// The console in Chromium, against a real agent and real pools.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { openConsole } from './browser.ts';
import { Agent, ODD_NAME, ODD_TEXT, eventually } from './rig.ts';

async function shop(...commands: string[]) {
  const agent = new Agent();
  return { agent, application: await agent.application('shop', ...commands) };
}

async function maxThreads(agent: Agent) {
  const answer = JSON.parse(await agent.cli('pools', '--json')) as {
    pools: { settings: { max_threads: number } }[];
  };
  return answer.pools[0]?.settings.max_threads;
}

test('a link logs in once, through a forwarded port, and leaves no secret behind', async (t) => {
  const agent = new Agent();
  const { port } = new URL(await agent.cli('console'));
  const forward = createServer((near) => {
    const far = connect(Number(port), '127.0.0.1').on('error', () => near.destroy());
    near
      .on('error', () => far.destroy())
      .pipe(far)
      .pipe(near);
  })
    .listen(0, '127.0.0.1')
    .unref();
  await once(forward, 'listening');
  const local = String((forward.address() as AddressInfo).port);
  const link = (await agent.cli('console', '--port', local)).trim();

  const { page, requests, see } = await openConsole(t, agent, link);
  await see('main', 'No pools yet');
  assert.equal(page.url(), `http://127.0.0.1:${local}/`);
  await page.reload();
  await see('#connection', 'Live');
  const token = readFileSync(join(agent.directory, 'token'), 'utf8').trim();
  const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  assert.ok(!(link + stored).includes(token));
  assert.doesNotMatch(requests.join() + agent.program.output(), /[0-9a-f]{64}/);

  const second = await openConsole(t, agent, link);
  await second.see('#login', 'has been used');
  await second.page.keyboard.insertText((await agent.cli('console')).trim());
  await second.press('Enter');
  await second.see('#connection', 'Live');
});

test('shows the numbers of a full pool, with the history from before it opened', async (t) => {
  const { agent, application } = await shop('create calm 2 10', 'create jam 2 5');
  await eventually(async () => assert.match(await agent.cli('top', 'jam'), /idle/));
  application.tell('post jam 3 early', 'rest', 'hold jam 2 early');
  await eventually(async () => assert.match(await agent.cli('top', 'jam'), /2\/2 +0\/5/));
  application.tell('post jam 5 early', 'post jam 4 late');
  await eventually(async () => assert.match(await agent.cli('top', 'jam'), /2\/2 +5\/5/));
  const { page, see, press } = await openConsole(t, agent);
  await see('h1:visible', /^jam$/);
  await see('#now', /Water level 100% 2 of 2 busy Queued 5 of 5 .* 3 in all Rejected .* 4 in all/);
  await see('#radar', '4 in the last');
  await page.getByRole('img', { name: 'early: 0, late: 4' }).waitFor();
  await page.getByLabel('Reason', { exact: true }).first().check();
  await page.getByRole('img', { name: 'Queue full: 4' }).waitFor();
  await page.locator('#heatmap path[d^="M"]').first().waitFor();
  await page.locator('#queue-chart').focus();
  await press('End');
  await see('#queue-chart', 'Waiting 5 Capacity 5');

  await page.locator('#pools').focus();
  await press('ArrowDown');
  await see('#now', /Water level 0% .* Wait p99, last \d+ s – median –/);
  await see('#radar', 'rejected nothing');
});

test('previews, applies and resets a resize by keyboard alone', async (t) => {
  const { agent } = await shop('create settle 2 10');
  const { page, see, press } = await openConsole(t, agent);
  await see('h1:visible', 'settle');
  await press('r', 'Tab', '9', '9', 'Enter');
  await see('#outcome', 'bound of 32');
  await press('Backspace', 'Enter');
  await see('#outcome', /Preview, for 30m.*max_threads 2 → 9/);
  await press('Backspace', '8');
  assert.ok(await page.locator('#apply').isDisabled());

  // What was typed, and the focus, outlast a refresh.
  await page.waitForResponse(/history/);
  await page.waitForResponse(/history/);
  await press('Enter');
  await see('#outcome', 'max_threads 2 → 8');
  assert.equal(await maxThreads(agent), 2);
  await press('Tab', 'Tab', 'Tab', 'Tab', 'x', 'Enter');
  await see('#outcome', 'Preview');
  await press('Tab', 'Tab', 'Tab', 'Enter');
  await see('#outcome', 'settle: in force until');
  assert.equal(await maxThreads(agent), 8);
  await see('#notes', 'Manual layer sets max_threads 8 for another');
  await see('#changes', /manual resize for 30m max_threads 2 → 8 x/);

  await press('r', 'Shift+Tab', 'Enter', 'Escape');
  assert.equal(await maxThreads(agent), 8);
  await press('Enter', 'Tab', 'Enter');
  await see('#outcome', 'removed 1 override');
  assert.equal(await maxThreads(agent), 2);
});

test('names, tags, reasons and symbols stay text, on a narrow screen too', async (t) => {
  const agent = new Agent();
  const odd = `"${ODD_NAME}"`;
  await agent.application(ODD_NAME, `create ${odd} 1 0`, `hold ${odd} 3 ${odd}`);
  await agent.cli('resize', ODD_NAME, '--max', '2', '--reason', ODD_NAME);
  const { page, requests, see } = await openConsole(t, agent, undefined, {
    viewport: { width: 360, height: 700 },
  });
  // No compiler makes such a symbol.
  const frames = [
    { function: `${ODD_TEXT}::${'run'.repeat(99)}`, file: ODD_TEXT, line: 7 },
    { module: 'libpay.so', offset: '0xff' },
  ];
  const groups = [
    {
      count: 1,
      state: 'blocked',
      frames,
      tasks: [{ thread_id: 5, tag: ODD_TEXT, age_seconds: 2 }],
    },
  ];
  await page.route(/\/stacks\?/, (route) =>
    route.fulfill({ json: { processes: [{ busy_threads: 1, groups }] } }),
  );
  for (const part of ['h1:visible', '#heading .hint', '#pools', '#changes td:last-child'])
    await see(part, ODD_TEXT);
  await page.getByRole('img', { name: `${ODD_TEXT}: 2` }).waitFor();
  assert.doesNotMatch(requests.join(), /\/(stacks|profile)\?/);
  await page.getByRole('button', { name: 'Capture stacks' }).click();
  for (const text of [`${ODD_TEXT}::run`, `${ODD_TEXT}:7`, `2 s ${ODD_TEXT}`, 'libpay.so+0xff'])
    await see('#stacks', text);
  assert.equal(await page.locator('#app img').count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test('says when a process is frozen or has ended, and when the agent is lost', async (t) => {
  const { agent, application } = await shop('create settle 2 10');
  const { page, link, see } = await openConsole(t, agent);
  await see('#now', 'Water level 0%');
  application.child.kill('SIGSTOP');
  await see('#notes', 'No report for');
  await see('#now', /Water level – .* Queued – .* Completed – /);
  application.child.kill('SIGKILL');
  await see('main', 'settle (shop, process 0) has ended');

  agent.program.child.kill('SIGSTOP');
  await see('#lost', /did not answer\. What you see is from \d/);
  assert.match(await page.title(), /Agent lost/);
  agent.program.child.kill('SIGCONT');
  await see('#connection', 'Live');
  await agent.restart(new URL(link).host);
  await see('#login', 'The session has ended');
});

test('with 1,000 pools it draws the worst hundred, and the filter finds any', async (t) => {
  const { agent } = await shop('many 1000 1000', 'hold request-512 1 ""');
  const { page, see, press } = await openConsole(t, agent);
  await see('#pools-note', 'The worst 100 of 1,000');
  await see('[role=option]', 'request-512');
  assert.equal(await page.locator('#pools > *').count(), 100);
  await press('/', '9', '9', '8', 'Enter');
  await see('h1:visible', 'request-998');
});
