import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import type { Dataquery } from '@grafana/grafana-foundation-sdk/prometheus';
import type { Labels } from '../promql.ts';
import { laidOut } from './layout.ts';
import { DATASOURCE, type Panel } from './panel.ts';
import { filtered, type Filters, variables } from './variables.ts';

export const TITLES = {
  fleet: 'Fleet',
  pool: 'Pool',
  breakers: 'Breakers',
  radar: 'Rejection radar',
  agent: 'Agents',
};
export type BoardName = keyof typeof TITLES;

export interface Board {
  name: BoardName;
  description: string;
  filters: Filters;
  /** Panels by the headings of their sections. The section '' has no heading. */
  sections: Record<string, Panel[]>;
  /** Marks on every graph. `text` may name labels as a legend does. */
  annotations?: { name: string; query: string; text: string; tags: Labels }[];
  /** The boards that take over this one's selection. The others get only the data source. */
  handsOverTo?: BoardName[];
}

const uid = (name: BoardName) => `poolwatch-${name}`;
const address = (name: BoardName) => `/d/${uid(name)}?\${datasource:queryparam}`;

/** From a table's row to a board, narrowed to these of the row's labels and this board's variables. */
export function rowLink(from: string, to: BoardName, labels: Labels, kept: Labels = []) {
  const values = [
    ...kept.map((name) => `&\${${name}:queryparam}`),
    ...labels.map((label) => `&var-${label}=\${__data.fields.${label}:percentencode}`),
  ];
  const url = `${address(to)}&\${__url_time_range}${values.join('')}`;
  return { from, title: `Open the ${TITLES[to]} board`, url };
}

function links({ name, handsOverTo = [] }: Board) {
  const others = (Object.keys(TITLES) as BoardName[]).filter((other) => other !== name);
  return others.map((other) => {
    const handsOver = handsOverTo.includes(other);
    return new dashboard.DashboardLinkBuilder(TITLES[other])
      .type(dashboard.DashboardLinkType.Link)
      .icon('dashboard')
      .url(handsOver ? `/d/${uid(other)}` : address(other))
      .includeVars(handsOver)
      .keepTime(true);
  });
}

function panels({ sections, filters }: Board) {
  const all: (dashboard.Panel | dashboard.RowPanel)[] = [];
  let y = 0;
  for (const [heading, members] of Object.entries(sections)) {
    if (heading) {
      all.push(new dashboard.RowBuilder(heading).gridPos({ x: 0, y: y++, w: 24, h: 1 }).build());
    }
    const { placed, bottom } = laidOut(members, y);
    y = bottom;
    for (const panel of placed) {
      const targets = (panel.targets as Dataquery[]).map((target) => ({
        ...target,
        expr: filtered(target.expr, filters),
      }));
      all.push({ ...panel, targets });
    }
  }
  return all.map((panel, index) => ({ ...panel, id: index + 1 }));
}

export function boardModel(board: Board): dashboard.Dashboard {
  const annotations = (board.annotations ?? []).map(({ name, query, text, tags }) =>
    new dashboard.AnnotationQueryBuilder()
      .name(name)
      .datasource(DATASOURCE)
      .iconColor('purple')
      .expr(filtered(query, board.filters))
      .step('15s')
      .titleFormat(name)
      .textFormat(text)
      .tagKeys(tags.join(',')),
  );
  const model = new dashboard.DashboardBuilder(`poolwatch / ${TITLES[board.name]}`)
    .uid(uid(board.name))
    .description(board.description)
    .tags(['poolwatch'])
    .readonly()
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .time({ from: 'now-1h', to: 'now' })
    .refresh('30s')
    .variables(variables(board.filters))
    .annotations(annotations)
    .links(links(board))
    .build();
  for (const variable of model.templating?.list ?? []) {
    // The SDK gives every variable these settings of an interval variable.
    Object.assign(variable, { auto: undefined, auto_min: undefined, auto_count: undefined });
  }
  for (const control of [...(model.links ?? []), ...(model.annotations?.list ?? [])]) {
    // By the SDK's default, a recent Grafana would hide these in a menu.
    delete control.placement;
  }
  // Grafana 10.0's version, so that each later Grafana runs its own migrations on the file.
  return { ...model, schemaVersion: 38, panels: panels(board) };
}
