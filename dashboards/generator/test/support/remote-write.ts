// Gives Prometheus made-up native histograms, which promtool can neither backfill nor mock.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from './files.ts';
import type { LabelSet, Prometheus } from './prometheus.ts';

const SCHEMA = `syntax = "proto3";
message Request { repeated Series series = 1; }
message Series { repeated Label label = 1; repeated Sample sample = 2; repeated Histogram histogram = 4; }
message Label { string name = 1; string value = 2; }
message Sample { double value = 1; int64 time = 2; }
message Span { sint32 offset = 1; uint32 length = 2; }
message Histogram {
  optional uint64 count = 1; double sum = 3; sint32 schema = 4;
  repeated Span span = 11; repeated sint64 delta = 12; int64 time = 15;
}`;

export interface NativeHistogram {
  sum: number;
  /** Tasks in the bucket that ends at 2^(index / 8) seconds, by rising index. */
  buckets: [index: number, count: number][];
}

export interface Point {
  labels: LabelSet;
  second: number;
  value: number | NativeHistogram;
}

function histogram({ sum, buckets }: NativeHistogram) {
  const parts = buckets.map(([index, count], at) => {
    const [lastIndex, lastCount] = buckets[at - 1] ?? [-1, 0];
    return `span { offset: ${index - lastIndex - 1} length: 1 } delta: ${count - lastCount}`;
  });
  const count = buckets.reduce((all, [, one]) => all + one, 0);
  return `count: ${count} sum: ${sum} schema: 3 ${parts.join(' ')}`;
}

function series({ labels, second, value }: Point) {
  const names = Object.keys(labels).sort();
  const body =
    typeof value === 'number' ? `sample { value: ${value}` : `histogram { ${histogram(value)}`;
  const pairs = names.map((name) => `label { name: "${name}" value: "${labels[name]}" }`);
  return `series { ${pairs.join(' ')} ${body} time: ${second * 1000} } }`;
}

/** Snappy's block format, as one literal: the length as a varint, then the literal's tag and length. */
function snappy(bytes: Buffer) {
  const head = Buffer.alloc(9, 63 << 2);
  for (const at of [0, 1, 2, 3]) head[at] = ((bytes.length >> (7 * at)) & 127) | (at < 3 ? 128 : 0);
  head.writeUInt32LE(bytes.length - 1, 5);
  return Buffer.concat([head, bytes]);
}

/** Each series' points are oldest first. */
export async function remoteWrite({ address }: Prometheus, points: Point[]) {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, 'write.proto'), SCHEMA);
  const input = points.map(series).join('\n');
  const body = snappy(execFileSync('protoc', ['--encode=Request', 'write.proto'], { cwd, input }));
  const response = await fetch(`http://${address}/api/v1/write`, { method: 'POST', body });
  assert(response.ok, await response.text());
}
