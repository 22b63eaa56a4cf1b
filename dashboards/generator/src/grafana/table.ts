import { TableCellDisplayMode } from '@grafana/grafana-foundation-sdk/common';
import { PanelBuilder } from '@grafana/grafana-foundation-sdk/table';
import { call, labelled, type Labels } from '../promql.ts';
import { type Described, fieldConfig, finished, type Format, type Panel, target } from './panel.ts';

export interface Column extends Format {
  /** Has exactly the table's `rows` as its labels. */
  query: string;
}

interface Table extends Described {
  /** The labels that make a row, in the order shown. */
  rows: Labels;
  /** By their headings. Rows are sorted by the first, highest first, so it has no blanks. */
  columns: Record<string, Column>;
  /** A query that orders rows which tie. Every row needs a value: Grafana cannot sort blanks. */
  thenBy?: string;
  link?: { from: string; title: string; url: string };
  height?: number;
}

/**
 * Each series carries its heading as a label. Grafana's own names (`Value #A`) change when a query is
 * empty, and the columns would lose their units. `row` keeps apart two rows that differ only in a
 * label that one of them lacks, which Grafana would merge.
 */
function cells(heading: string, query: string, rows: Labels): string {
  const quoted = (texts: Labels) => texts.map((text) => JSON.stringify(text)).join(', ');
  return labelled('column', heading, call('label_join', query, quoted(['row', '|', ...rows])));
}

function columnProperties(column: Column) {
  const cellOptions = {
    type: column.names ? TableCellDisplayMode.ColorBackground : TableCellDisplayMode.ColorText,
  };
  return Object.entries<unknown>({ ...fieldConfig(column), 'custom.cellOptions': cellOptions })
    .filter(([, value]) => value !== undefined)
    .map(([id, value]) => ({ id, value }));
}

export function table(spec: Table): Panel {
  const columns = Object.entries(spec.columns);
  const queries = columns.map(([heading, { query }]) => cells(heading, query, spec.rows));
  if (spec.thenBy) queries.push(cells('order', spec.thenBy, spec.rows));
  const [first = '', ...others] = Object.keys(spec.columns);
  const order = [first, ...spec.rows, ...others];
  const sortBy = (field: string) => ({ id: 'sortBy', options: { sort: [{ field, desc: true }] } });

  const builder = new PanelBuilder()
    .targets(queries.map((expr, index) => target(expr, index).instant()))
    .transformations([
      { id: 'labelsToFields', options: { valueLabel: 'column' } },
      { id: 'merge', options: {} },
      ...(spec.thenBy ? [sortBy('order')] : []),
      sortBy(first),
      {
        id: 'organize',
        options: {
          excludeByName: { Time: true, row: true, order: true },
          indexByName: Object.fromEntries(order.map((name, index) => [name, index])),
        },
      },
    ])
    .minWidth(80);
  for (const [heading, column] of columns) {
    builder.overrideByName(heading, columnProperties(column));
  }
  builder.overrideByFieldType('string', [{ id: 'custom.minWidth', value: 110 }]);
  builder.overrideByName(first, [{ id: 'custom.width', value: 120 }]);
  // `empty` would otherwise fill every blank cell too, and get into the link as a label's value.
  builder.overrideByRegexp('/.*/', [{ id: 'noValue', value: '' }]);
  if (spec.link) {
    const { from, title, url } = spec.link;
    builder.overrideByName(from, [{ id: 'links', value: [{ title, url }] }]);
  }
  const shape = { perLine: 1, height: spec.height ?? 8 };
  const panel = finished(builder, { ...spec, unit: 'string' }, shape);
  // The SDK's default options hold a footer, which Grafana 12 no longer has.
  panel.model.options = { showHeader: true, cellHeight: 'sm' };
  return panel;
}
