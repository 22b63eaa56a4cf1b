import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from './files.ts';
import { startServer } from './programs.ts';

export type LabelSet = Record<string, string>;

export interface Series {
  metric: LabelSet;
  /** Seconds, and the value. */
  values: [number, string][];
  /** In place of values. */
  histograms?: [number, { count: string }][];
}

export const NATIVE_HISTOGRAMS = '--enable-feature=native-histograms';

export class Prometheus {
  readonly address: string;

  private constructor(address: string) {
    this.address = address;
  }

  static async start(config: object, { data = temporaryDirectory(), flags = [] as string[] } = {}) {
    const file = join(temporaryDirectory(), 'prometheus.yml');
    writeFileSync(file, JSON.stringify(config));
    const paths = [`--config.file=${file}`, `--storage.tsdb.path=${data}`];
    return new Prometheus(await startServer('prometheus', [...paths, ...flags]));
  }

  async get<Data>(path: string, parameters: Record<string, string | number> = {}): Promise<Data> {
    const search = new URLSearchParams(parameters as Record<string, string>).toString();
    const response = await fetch(`http://${this.address}/api/v1/${path}?${search}`);
    const answer = (await response.json()) as { data: Data; error?: string };
    assert(response.ok, `${answer.error}: ${Object.values(parameters).join(' ')}`);
    return answer.data;
  }

  async instant(query: string, time = Date.now() / 1000): Promise<Series[]> {
    type Data = { result: { metric: LabelSet; value: [number, string] }[] };
    const { result } = await this.get<Data>('query', { query, time });
    return result.map(({ metric, value }) => ({ metric, values: [value] }));
  }

  async range(query: string, start: number, end: number, step: number): Promise<Series[]> {
    type Data = { result: (Omit<Series, 'values'> & Partial<Series>)[] };
    const { result } = await this.get<Data>('query_range', { query, start, end, step });
    return result.map((series) => ({ values: [], ...series }));
  }
}
