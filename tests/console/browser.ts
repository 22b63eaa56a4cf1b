import assert from 'node:assert/strict';
import { type TestContext, after } from 'node:test';
import playwright, {
  type BrowserContextOptions,
} from '../../dashboards/generator/node_modules/playwright-core/index.js';
import { type Agent, eventually } from './rig.ts';

const browser = await playwright.chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--disable-quic'],
});
after(() => browser.close());

/** A logged-in tab. The test fails if it throws, breaks the page's policy or asks another host. */
export async function openConsole(
  t: TestContext,
  agent: Agent,
  link?: string,
  options: BrowserContextOptions = {},
) {
  link ??= (await agent.cli('console')).trim();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const faults: string[] = [];
  const requests: string[] = [];
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
  });
  page.on('request', (request) => requests.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
    assert.deepEqual(
      [...new Set(requests.map((url) => new URL(url).origin))],
      [new URL(link).origin],
    );
  });
  await page.goto(link);

  /** Waits until an element's visible text, on one line, matches or holds `wanted`. */
  const see = (selector: string, wanted: RegExp | string) =>
    eventually(async () => {
      const element = page.locator(selector).first();
      await element.waitFor();
      const text = (await element.innerText()).replace(/\s+/g, ' ');
      if (typeof wanted === 'string') assert.ok(text.includes(wanted), `${selector} says: ${text}`);
      else assert.match(text, wanted);
    }, 30);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  return { page, link, requests, see, press };
}
