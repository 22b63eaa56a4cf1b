// Shows a board's data as Grafana would. Variables and the data source's frames are modelled here;
// transformations, overrides, units and value mappings are Grafana's own code.

import type { DataFrame, DataTransformerConfig, FieldConfigSource } from '@grafana/data';
import type { Dataquery } from '@grafana/grafana-foundation-sdk/prometheus';
import assert from 'node:assert/strict';
import { type Board, panel, type Panel } from './files.ts';
import { data } from './grafana-data.ts';
import type { Prometheus, Series } from './prometheus.ts';

/** In seconds. */
export interface Time {
  to: number;
  range: number;
  step: number;
  rateInterval: number;
}

export type Selection = Record<string, string[]>;

const escaped = (value: string) => value.replace(/[$^*{}[\]+?.()|]/g, '\\\\$&');

export class Viewer {
  /** What each variable offers. */
  readonly options: Selection = {};
  private readonly values: Record<string, string>;
  readonly board: Board;
  private readonly prometheus: Prometheus;
  readonly time: Time;

  private constructor(board: Board, prometheus: Prometheus, time: Time) {
    this.board = board;
    this.prometheus = prometheus;
    this.time = time;
    const { range, step, rateInterval } = time;
    this.values = { __range: `${range}s`, __interval: `${step}s` };
    this.values.__rate_interval = `${rateInterval}s`;
  }

  /** A variable that is not selected starts at All, or else at its first option. */
  static async open(board: Board, prometheus: Prometheus, time: Time, selection: Selection = {}) {
    const viewer = new Viewer(board, prometheus, time);
    for (const { name, query, regex, multi, includeAll, allValue } of board.variables) {
      const options = await viewer.offered(viewer.interpolated(query as string), regex);
      viewer.options[name] = options;
      const chosen = selection[name] ?? options.slice(0, 1);
      assert(multi || chosen.length <= 1, `${name} takes one value`);
      viewer.values[name] = multi ? `(${chosen.map(escaped).join('|')})` : (chosen[0] ?? '');
      if (includeAll && !selection[name]) viewer.values[name] = allValue ?? '';
    }
    return viewer;
  }

  private async offered(query: string, regex = ''): Promise<string[]> {
    const [, selector, label] = /^label_values\((.+), (\w+)\)$/.exec(query) ?? [];
    if (selector) return this.prometheus.get(`label/${label}/values`, { 'match[]': selector });
    const series = await this.prometheus.instant(query.replace(/^query_result/, ''), this.time.to);
    return series
      .map(({ metric }) => Object.entries(metric).map(([name, value]) => `${name}="${value}"`))
      .flatMap((labels) => data.stringToJsRegex(regex).exec(`{${labels.join()}} 1 0`)?.[1] ?? [])
      .sort();
  }

  interpolated(expr: string): string {
    return expr.replace(/\$(\w+)/g, (_, name: string) => {
      return this.values[name] ?? assert.fail(`there is no variable $${name}`);
    });
  }

  run({ expr, instant }: Pick<Dataquery, 'expr' | 'instant'>): Promise<Series[]> {
    const { to, range, step } = this.time;
    const query = this.interpolated(expr);
    return instant
      ? this.prometheus.instant(query, to)
      : this.prometheus.range(query, to - range, to, step);
  }

  private async queried(target: Dataquery): Promise<DataFrame[]> {
    const { refId, legendFormat } = target;
    const frames = (await this.run(target)).map(({ metric: labels, values }) => {
      const name = legendFormat?.replace(/\{\{(\w+)\}\}/g, (_, key: string) => labels[key] ?? '');
      const config = { displayNameFromDS: name };
      const fields = [
        { name: 'Time', type: data.FieldType.time, values: values.map(([at]) => at * 1000) },
        { name: 'Value', labels, config, values: values.map(([, value]) => Number(value)) },
      ];
      return data.createDataFrame({ refId, fields });
    });
    return frames.length > 0 ? frames : [{ refId, fields: [], length: 0 }];
  }

  async frames({ targets, transformations = [], fieldConfig }: Panel): Promise<DataFrame[]> {
    const raw = (await Promise.all(targets.map((target) => this.queried(target)))).flat();
    const transformed = await new Promise<DataFrame[]>((next, error) => {
      const steps = transformations as DataTransformerConfig[];
      data.transformDataFrame(steps, raw).subscribe({ next, error });
    });
    return data.applyFieldOverrides({
      data: transformed.filter((frame) => frame.length > 0),
      fieldConfig: structuredClone(fieldConfig) as FieldConfigSource,
      replaceVariables: (text) => text,
      theme: data.createTheme(),
    });
  }

  /** A table's rows, as the text in each column. */
  async rows(title: string): Promise<Record<string, string>[]> {
    const [frame, ...more] = await this.frames(panel(this.board, title));
    assert.equal(more.length, 0, `${title} is not one table`);
    return Array.from({ length: frame?.length ?? 0 }, (_, row) =>
      Object.fromEntries(
        frame!.fields.map((field) => [
          field.name,
          data.formattedValueToString(field.display!(field.values[row])),
        ]),
      ),
    );
  }

  /** The value of each of a panel's series at the end of the range, by its legend. */
  async latest(title: string): Promise<Record<string, number>> {
    const frames = await this.frames(panel(this.board, title));
    return Object.fromEntries(
      frames
        .filter(({ fields }) => fields[0]!.values.at(-1) === this.time.to * 1000)
        .map(({ fields: [, field] }) => [
          field!.config.displayNameFromDS?.replace(/ +/g, ' ').trim() ?? 'Value',
          field!.values.at(-1) as number,
        ]),
    );
  }
}
