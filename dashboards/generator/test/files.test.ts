// What can be known from the committed files alone.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { DEFAULTS, generate } from '../src/generate.ts';
import { STATES } from '../src/queries/trouble.ts';
import { THRESHOLDS } from '../src/thresholds.ts';
import * as files from './support/files.ts';
import { selectors } from './support/names.ts';

const { boards, read, ruleFiles, rules } = files;

test('the committed boards and rules are what scripts/dashboards writes', () => {
  const generated = generate();
  const committed = [...files.list('dashboards', '.json'), ...ruleFiles];
  assert.deepEqual([...generated.keys()].sort(), committed.sort());
  for (const [path, text] of generated) assert(read(path) === text, `${path} is stale`);
});

test('one command changes every metric name and runbook link', () => {
  const out = files.temporaryDirectory();
  const flags = ['--prefix', 'cps_', '--runbook', '/threadpool_wiki', '--out', out];
  assert.equal(spawnSync('node', ['src/main.ts', ...flags]).status, 0);
  for (const [path, text] of generate()) {
    const expected = text
      .replaceAll('threadpool_', 'cps_')
      .replaceAll(DEFAULTS.runbook, '/threadpool_wiki');
    assert(readFileSync(join(out, path), 'utf8') === expected, path);
  }
});

test('a bad prefix or runbook address is refused by name', () => {
  for (const prefix of ['', '_', '9x', 'a-b', 'a"b']) {
    assert.throws(() => generate({ ...DEFAULTS, prefix }), /--prefix/);
  }
  for (const runbook of ['', 'a b', 'page#top', '{{ .x }}']) {
    assert.throws(() => generate({ ...DEFAULTS, runbook }), /--runbook/);
  }
});

test('each threshold is marked in the rules, at the end of its line, and documented', () => {
  const exprs = rules.map((rule) => rule.expr).join('\n');
  const marked = new Set([...exprs.matchAll(/\S* ?#.*/g)].map(([mark]) => mark));
  const expected = Object.entries(THRESHOLDS);
  assert.deepEqual(marked, new Set(expected.map(([name, value]) => `${value} # ${name}`)));
  for (const [name, value] of expected) {
    assert(read('docs/dashboards.md').includes(`| \`${name}\` | ${value} |`), name);
  }
});

test("the console has the rules' thresholds, and the boards' states in their order", () => {
  const source = read('agent/console/overview.cc');
  const constants = [...source.matchAll(/^constexpr double \w+ = ([\d.]+); +\/\/ (\w+)$/gm)];
  const { queue_fill, water_level, slow_share } = THRESHOLDS;
  assert.deepEqual(Object.fromEntries(constants.map(([, value, name]) => [name, Number(value)])), {
    queue_fill,
    water_level,
    slow_share,
  });
  assert.deepEqual(
    [...source.matchAll(/\{"(\w+)", "(?:critical|warning|ok)"/g)].map(([, name]) => name),
    STATES.map(({ name }) => name.toLowerCase().replaceAll(' ', '_')),
  );
});

test('the runbook has an entry for each alert, and for nothing else', () => {
  const entries = read('docs/runbook.md').split(/^### /m).slice(1);
  assert.deepEqual(
    entries.map((entry) => entry.split('\n')[0]).sort(),
    [...files.alertNames].sort(),
  );
  for (const entry of entries) assert.match(entry, /\*\*Confirm[^]+\*\*Do/);
});

test("the boards keep dashboard-linter's rules", () => {
  for (const { model, panels, variables } of boards) {
    assert.equal(model.editable, false);
    assert.equal(model.templating?.list?.[0]?.type, 'datasource');
    for (const name of ['job', 'instance']) {
      const { multi, allValue, refresh } = variables.find((variable) => variable.name === name)!;
      assert.deepEqual([multi, allValue, refresh], [true, '.+', 2]);
    }
    for (const { title, description, datasource, fieldConfig, targets } of panels) {
      assert(title && description && fieldConfig?.defaults.unit && targets.length > 0, title);
      assert.equal(datasource?.uid, '${datasource}');
      for (const { metric, matchers, call } of targets.flatMap(({ expr }) => selectors(expr))) {
        for (const name of ['cluster', 'namespace', 'job', 'instance']) {
          const obeys = matchers.some(({ value }) => value.startsWith(`$${name}`));
          assert(obeys, `${title}: ${metric} ignores $${name}`);
        }
        if (metric.endsWith('_total')) assert.match(call, /^(rate|increase)\(/, title);
      }
      for (const { expr } of targets) assert.doesNotMatch(expr, /rate\(\w+\{.*?\}\[(?!\$__rate_)/);
    }
  }
});

test('panels fill the grid without overlapping, and only the radar needs a plugin', () => {
  for (const { model, panels } of boards) {
    let next = { x: 0, y: 0 };
    for (const { gridPos, title } of model.panels ?? []) {
      const { x, y, w, h } = gridPos!;
      assert.deepEqual({ x, y }, next, title);
      next = x + w === 24 ? { x: 0, y: y + h } : { x: x + w, y };
    }
    assert.equal(next.x, 0);
    const plugins = panels.filter(({ type }) => type.includes('-'));
    assert.equal(plugins.length, model.uid === 'poolwatch-radar' ? 1 : 0);
  }
});

test("links go to boards that exist, and stay out of Grafana's menu", () => {
  const uids = boards.map(({ model }) => model.uid);
  for (const link of boards.flatMap(({ model }) => model.links ?? [])) {
    assert(uids.includes(/^\/d\/([\w-]+)/.exec(link.url ?? '')?.[1]), link.url);
    assert.equal(link.placement, undefined);
  }
});

test("each board fits in the annotation where `kubectl apply` keeps a ConfigMap's copy", () => {
  for (const path of files.list('dashboards', '.json')) {
    // Go writes each of these three as an escape of six bytes.
    const bytes = Buffer.byteLength(JSON.stringify(read(path)).replace(/[<>&]/g, '\\u0000'));
    assert(bytes < 254 * 1024, `${path} takes ${bytes} bytes`);
  }
});

test('the lock file names no registry', () => {
  assert.doesNotMatch(read('dashboards/generator/package-lock.json'), /"resolved"/);
});
