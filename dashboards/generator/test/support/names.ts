// Finds the metrics and labels that a query names, with Prometheus's own grammar.

import type { SyntaxNode } from '@lezer/common';
import { parser } from '@prometheus-io/lezer-promql';
import type { LabelSet } from './prometheus.ts';

function descendants(root: SyntaxNode, name: string): SyntaxNode[] {
  const found = root.name === name ? [root] : [];
  for (let child = root.firstChild; child; child = child.nextSibling) {
    found.push(...descendants(child, name));
  }
  return found;
}

function parsed(expr: string) {
  const promql = expr.replace(/\$__\w+/g, '1m');
  const text = (node: SyntaxNode | null) => (node ? promql.slice(node.from, node.to) : '');
  return { root: parser.configure({ strict: true }).parse(promql).topNode, text };
}

function selectorsUnder(node: SyntaxNode, text: (node: SyntaxNode | null) => string) {
  return descendants(node, 'VectorSelector').map((selector) => ({
    metric: text(selector.getChild('Identifier')),
    matchers: descendants(selector, 'UnquotedLabelMatcher').map((matcher) => ({
      label: text(matcher.getChild('LabelName')),
      value: text(matcher.getChild('StringLiteral')).slice(1, -1),
    })),
    /** The call that takes its range, such as `rate(x[1m])`. */
    call: text(selector.parent?.name === 'MatrixSelector' ? selector.parent.parent!.parent : null),
  }));
}

export function selectors(expr: string) {
  const { root, text } = parsed(expr);
  return selectorsUnder(root, text);
}

/** What `expr`, and the `labels` expected of its result, name that is in none of the real series. */
export function unknownNames(expr: string, labels: string[], real: LabelSet[]): string[] {
  const { root, text } = parsed(expr);
  const seriesUnder = (node: SyntaxNode) => {
    const metrics = selectorsUnder(node, text).map(({ metric }) => metric);
    return real.filter((series) => metrics.includes(series.__name__ ?? ''));
  };
  const unknown = (names: string[], series: LabelSet[]) =>
    names.filter((name) => !series.some((one) => name in one));

  const faults = unknown(labels, seriesUnder(root));
  for (const grouping of descendants(root, 'GroupingLabels')) {
    const operation = grouping.parent!.parent!;
    faults.push(...unknown(descendants(grouping, 'LabelName').map(text), seriesUnder(operation)));
  }
  for (const { metric, matchers } of selectorsUnder(root, text)) {
    const series = real.filter((one) => one.__name__ === metric);
    if (series.length === 0) faults.push(metric);
    for (const { label, value } of matchers) {
      const mayBeAbsent = value === `$${label}|`;
      if (!mayBeAbsent) faults.push(...unknown([label], series));
      const literals = /^[\w|]+$/.test(value) ? value.split('|') : [];
      faults.push(...literals.filter((literal) => !series.some((one) => one[label] === literal)));
    }
  }
  return faults;
}
