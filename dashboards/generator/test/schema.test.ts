// The boards' options, units and transformations, against Grafana's own packages.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import ts from 'typescript';
import { boards, ROOT } from './support/files.ts';
import { data } from './support/grafana-data.ts';

const panels = boards.flatMap((board) => board.panels);

const schema = (type: string, name: string) =>
  `import('@grafana/schema/dist/esm/raw/composable/${type}/panelcfg/x/${name}PanelCfg_types.gen')`;
const TYPES: Record<string, { options: string; custom: string } | undefined> = {
  stat: { options: schema('stat', 'Stat'), custom: 'Record<string, never>' },
  table: { options: schema('table', 'Table'), custom: 'S.TableFieldOptions' },
  timeseries: { options: schema('timeseries', 'TimeSeries'), custom: 'S.GraphFieldConfig' },
  heatmap: { options: schema('heatmap', 'Heatmap'), custom: 'S.HideableFieldConfig' },
};

// JSON has an enum's text, and Grafana fills in what is left out.
const PRELUDE = `import type * as S from '@grafana/schema';
type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]?: Json<T[K]> } : T;`;

/** Has the compiler hold each value against its type, and gives the complaints. */
function mismatches(checks: [value: unknown, type: string][]): string[] {
  const lines = checks.map(
    ([value, type]) => `(${JSON.stringify(value)}) satisfies Json<${type}>;`,
  );
  const path = join(ROOT, 'dashboards/generator/checks.ts');
  const options = {
    strict: true,
    types: [],
    lib: ['lib.es5.d.ts'],
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) =>
    name === path ? [PRELUDE, ...lines].join('\n') : ts.sys.readFile(name);
  const program = ts.createProgram([path], options, host);
  return program
    .getSemanticDiagnostics(program.getSourceFile(path))
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' '));
}

test("options and field settings fit Grafana's schema, which does catch a wrong one", () => {
  const checks = panels.flatMap(({ type, options, fieldConfig }): [unknown, string][] => {
    if (type === 'volkovlabs-echarts-panel') return [];
    const types = TYPES[type] ?? assert.fail(`add the schema of the ${type} panel`);
    const overridden = fieldConfig!.overrides.flatMap((override) => override.properties);
    return [
      [options, `${types.options}.Options`],
      [fieldConfig!.defaults, 'S.FieldConfig'],
      [fieldConfig!.defaults.custom ?? {}, types.custom],
      ...overridden.map(({ id, value }): [unknown, string] => {
        const owner = id.startsWith('custom.') ? types.custom : 'S.FieldConfig';
        const setting = { [id.replace('custom.', '')]: value as unknown };
        return [setting, owner];
      }),
    ];
  });
  const variables = boards.flatMap((board) => board.variables);
  checks.push([variables, 'S.VariableModel[]']);
  checks.push([boards.flatMap(({ model }) => model.links), 'S.DashboardLink[]']);
  checks.push([{ graphMode: 'nope' }, `${TYPES.stat!.options}.Options`]);
  checks.push([{ lineWidht: 1 }, 'S.GraphFieldConfig']);

  const found = mismatches(checks);
  assert.equal(found.length, 2, [...new Set(found)].join('\n'));
  assert.match(found.join(), /nope.*lineWidht/);
});

test('every unit, reducer, matcher and transformation is one that Grafana has', () => {
  const text = JSON.stringify(panels);
  const units = [...text.matchAll(/"unit"(?:,"value")?:"([^"]*)"/g)].map(([, unit]) => unit!);
  assert(units.length >= panels.length);
  assert.deepEqual(
    units.filter((unit) => !(unit in data.getValueFormatterIndex())),
    [],
  );
  // Each registry throws on an id that it lacks.
  for (const [, id] of text.matchAll(/"calcs":\["(\w+)"/g)) data.fieldReducers.get(id!);
  for (const { fieldConfig, transformations = [] } of panels) {
    for (const { matcher } of fieldConfig!.overrides) data.fieldMatchers.get(matcher.id);
    for (const { id } of transformations) data.standardTransformersRegistry.get(id);
  }
});
