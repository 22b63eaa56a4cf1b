// The console's cards that explain a pool, against the overloaded takeout service.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { openConsole } from './browser.ts';
import { Agent, start } from './rig.ts';

test('an overloaded pool gets stacks, a flame graph, and advice that fills the form', async (t) => {
  const agent = new Agent();
  await agent.cli('pools');
  start(process.env.TAKEOUT ?? 'takeout', ['--scenario', 'overload', '--duration', '120'], {
    POOLWATCH_SOCKET: agent.flags[1],
  });
  const { page, see } = await openConsole(t, agent);
  await see('#breakdown', /On a CPU \S+% .* Blocked on I\/O or sleep \S+%/);

  await page.getByRole('button', { name: 'Capture stacks' }).click();
  await see('#stacks', /busy threads? at .*takeout::settle/);
  await page.getByRole('button', { name: 'Profile' }).click();
  // It rejects if the browser cannot draw the picture.
  await page.locator('#profile img').evaluate((image: HTMLImageElement) => image.decode());
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Download' }).click();
  assert.match(await readFile(await (await download).path(), 'utf8'), /takeout::settle/);

  await page.getByRole('button', { name: 'Use in the form' }).click({ timeout: 60_000 });
  const advised = await page.getByLabel('Max threads').inputValue();
  assert.ok(Number(advised) > 8, advised);
  await see('#outcome', new RegExp(`Preview.*max_threads 8 → ${advised}`));
});
