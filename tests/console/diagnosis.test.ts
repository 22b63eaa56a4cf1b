// The console's cards that explain a pool, against the overloaded takeout service.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openConsole } from './browser';
import { Agent, start } from './rig';

test('advice for an overloaded pool goes into the form, and is previewed', async (t) => {
  const agent = new Agent();
  await agent.cli('pools');
  start(process.env.TAKEOUT ?? 'takeout', ['--scenario', 'overload', '--duration', '120'], {
    POOLWATCH_SOCKET: agent.flags[1],
  });
  const { page, see } = await openConsole(t, agent);
  await see('#breakdown', /On a CPU \S+% .* Blocked on I\/O or sleep \S+%/);

  await page.getByRole('button', { name: 'Use in the form' }).click({ timeout: 60_000 });
  const advised = await page.getByLabel('Max threads').inputValue();
  assert.ok(Number(advised) > 8, advised);
  await see('#outcome', new RegExp(`Preview.*max_threads 8 → ${advised}`));
});
