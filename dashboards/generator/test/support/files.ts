// The committed boards and rules, which are what users get and so what the tests read.

import type * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import type { Dataquery } from '@grafana/grafana-foundation-sdk/prometheus';
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const ROOT = fileURLToPath(new URL('../../../..', import.meta.url));
export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
export const list = (directory: string, ending: string) =>
  readdirSync(join(ROOT, directory))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${directory}/${name}`);

const scratch = mkdtempSync(join(tmpdir(), 'poolwatch-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
export const temporaryDirectory = () => mkdtempSync(join(scratch, 'd'));

export type Panel = Omit<dashboard.Panel, 'targets'> & { targets: Dataquery[] };
export type Board = ReturnType<typeof parseBoard>;

export function parseBoard(json: string) {
  const model = JSON.parse(json) as dashboard.Dashboard;
  return {
    model,
    panels: (model.panels ?? []).filter((panel) => panel.type !== 'row') as Panel[],
    variables: (model.templating?.list ?? []).filter((variable) => variable.name !== 'datasource'),
    annotations: model.annotations?.list ?? [],
  };
}

export const board = (name: string) => parseBoard(read(`dashboards/${name}.json`));
export const boards = list('dashboards', '.json').map((path) => parseBoard(read(path)));

export function panel(on: Board, title: string): Panel {
  const found = on.panels.find((candidate) => candidate.title === title);
  assert(found, `${on.model.title} has no panel "${title}"`);
  return found;
}

interface Rule {
  alert?: string;
  record?: string;
  expr: string;
  annotations?: Record<string, string>;
}

export const ruleFiles = list('alerts', '.rules.yml');
export const rules = ruleFiles
  .flatMap((path) => (parse(read(path)) as { groups: { rules: Rule[] }[] }).groups)
  .flatMap((group) => group.rules);
export const alertNames = rules.flatMap((rule) => rule.alert ?? []);
