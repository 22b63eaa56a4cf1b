import { stringify } from 'yaml';
import { WINDOW } from '../promql.ts';

interface Query {
  expr: string;
  /** The range of its rates. 5m unless given. */
  window?: string;
}

interface Recording extends Query {
  record: string;
}

interface Alert extends Query {
  alert: string;
  for?: string;
  /** Only `critical` should wake someone. */
  severity: 'critical' | 'warning' | 'info';
  summary: string;
  /** It quotes no threshold, since those can be replaced. */
  description: string;
}

export type Rule = Recording | Alert;

// The alert's value, for a description.
export const SHARE = '{{ $value | humanizePercentage }}';
export const COUNT = '{{ $value | printf "%.0f" }}';

export const THE_POOL = 'Pool {{ $labels.pool }} of {{ $labels.application }}';
export const HERE = `${THE_POOL} on {{ $labels.instance }}`;

export interface RuleSettings {
  rename: (text: string) => string;
  runbook: string;
}

function written(rule: Rule, { rename, runbook }: RuleSettings) {
  const expr = rename(rule.expr.replaceAll(WINDOW, rule.window ?? '5m'));
  if ('record' in rule) return { record: rename(rule.record), expr };
  const { alert, severity, summary, description } = rule;
  const annotations = { summary, description, runbook_url: `${runbook}#${alert.toLowerCase()}` };
  return { alert, expr, for: rule.for, labels: { severity }, annotations };
}

/** One group, so that an alert sees what the rules before it have just recorded. */
export function ruleFile(name: string, rules: Rule[], settings: RuleSettings): string {
  const groups = [{ name, rules: rules.map((rule) => written(rule, settings)) }];
  return (
    '# Written by scripts/dashboards from dashboards/generator/src/rules.\n' +
    stringify({ groups }, { lineWidth: 0, blockQuote: 'literal' })
  );
}
