// A board's variables, and the matchers that make every query obey them.

import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import { AGENT, type Labels } from '../promql.ts';
import { DATASOURCE } from './panel.ts';

/**
 * `one`: exactly one value. `some`: the first value until the reader picks more. `all`: the same, but
 * it starts at All. A board that adds series up takes one cluster and namespace, and starts at one job.
 */
export type Choice = 'one' | 'some' | 'all';

export interface Filters {
  /** A gauge that has every label below. */
  from: string;
  /** In the order in which each narrows the next. */
  labels: Record<string, Choice>;
}

/** A plain host has neither. */
const OPTIONAL = ['cluster', 'namespace'];

function matchers({ labels }: Filters, names: Labels, orAbsent: Labels = []): string[] {
  return Object.entries(labels)
    .filter(([name]) => names.includes(name))
    .map(([name, choice]) =>
      choice === 'one'
        ? `${name}="$${name}"`
        : `${name}=~"$${name}${orAbsent.includes(name) ? '|' : ''}"`,
    );
}

function matchersFor(metric: string, filters: Filters): string[] {
  const ofBreaker = metric.startsWith('threadpool_breaker_');
  const all = Object.keys(filters.labels).filter((name) => ofBreaker || name !== 'breaker');
  // An alert on a whole pool has no instance, and one on an agent has no pool.
  if (metric === 'ALERTS') return matchers(filters, all, ['instance', 'application', 'pool']);
  if (/^threadpool_(unreported|process|degradation)_/.test(metric))
    return matchers(filters, all, ['pool']);
  return matchers(filters, metric.startsWith('threadpool_') ? all : AGENT);
}

/** Adds the variables' matchers to every selector. */
export function filtered(expr: string, filters: Filters): string {
  return expr.replace(
    /(?<![\w"$:])((?:threadpool|poolwatch)_\w+|ALERTS|up)\b(?:\{([^}]*)\})?/g,
    (_, metric: string, own?: string) =>
      `${metric}{${[...(own ? [own] : []), ...matchersFor(metric, filters)].join(', ')}}`,
  );
}

function variable(name: string, choice: Choice, selector: string) {
  const builder = new dashboard.QueryVariableBuilder(name)
    .label(name.charAt(0).toUpperCase() + name.slice(1))
    .datasource(DATASOURCE)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
  if (choice === 'one') {
    // label_values() would not offer the empty value, which selects the plain hosts.
    return builder
      .query(`query_result(group by (${name}) (last_over_time(${selector}[$__range])))`)
      .regex(`/^\\{(?:${name}=")?([^"}]*)/`);
  }
  builder
    .query(`label_values(${selector}, ${name})`)
    .multi(true)
    .allValue(OPTIONAL.includes(name) ? '.*' : '.+');
  return choice === 'all'
    ? builder.includeAll(true).current({ text: 'All', value: '$__all' })
    : builder;
}

export function variables(filters: Filters) {
  const names = Object.keys(filters.labels);
  return [
    new dashboard.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'),
    ...Object.entries(filters.labels).map(([name, choice], index) => {
      const narrowed = matchers(filters, names.slice(0, index)).join(', ');
      return variable(name, choice, narrowed ? `${filters.from}{${narrowed}}` : filters.from);
    }),
  ];
}
