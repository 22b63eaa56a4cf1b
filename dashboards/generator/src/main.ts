// The command behind scripts/dashboards.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { DEFAULTS, generate } from './generate.ts';

const USAGE = `Usage: scripts/dashboards [--prefix TEXT] [--runbook URL] [--out DIRECTORY]

Writes dashboards/*.json and alerts/*.rules.yml.

  --prefix   The agents' --metric-prefix (default: ${DEFAULTS.prefix})
  --runbook  Where you publish the runbook, for the alerts' links (default: ${DEFAULTS.runbook})
  --out      Where to write (default: this checkout)`;

function main() {
  const { values } = parseArgs({
    options: {
      prefix: { type: 'string', default: DEFAULTS.prefix },
      runbook: { type: 'string', default: DEFAULTS.runbook },
      out: { type: 'string', default: fileURLToPath(new URL('../../..', import.meta.url)) },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return console.log(USAGE);
  for (const [name, text] of generate(values)) {
    const path = resolve(values.out, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    console.log(path);
  }
}

try {
  main();
} catch (error) {
  console.error(`dashboards: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
