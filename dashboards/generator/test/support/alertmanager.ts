// A real Alertmanager on the shipped configuration, whose receivers send to a webhook here.

import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { read, temporaryDirectory } from './files.ts';
import { startServer } from './programs.ts';
import type { LabelSet } from './prometheus.ts';

export interface Notification {
  receiver: string;
  groupLabels: LabelSet;
  alerts: { labels: LabelSet; annotations: LabelSet }[];
}

/** Divides every duration in a file by 30, so that two minutes take four seconds. */
export function shortened(text: string): string {
  const seconds = { s: 1, m: 60, h: 3600, d: 86400 };
  return text.replace(
    /(?<=[[ ])(\d+)([smhd])\b/g,
    (_, count: string, unit: keyof typeof seconds) => `${(Number(count) * seconds[unit]) / 30}s`,
  );
}

export async function startAlertmanager() {
  const notifications: Notification[] = [];
  const webhook = createServer((request, response) => {
    void json(request).then((body) => {
      notifications.push(body as Notification);
      response.writeHead(200, { connection: 'close' }).end();
    });
  });
  await once(webhook.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;

  const config = parse(shortened(read('alerts/alertmanager.yml'))) as { receivers: object[] };
  config.receivers = config.receivers.map((receiver) => ({
    ...receiver,
    webhook_configs: [{ url, send_resolved: false }],
  }));
  const directory = temporaryDirectory();
  writeFileSync(join(directory, 'config.yml'), JSON.stringify(config));
  const address = await startServer('prometheus-alertmanager', [
    `--config.file=${directory}/config.yml`,
    `--storage.path=${directory}`,
    '--cluster.listen-address=',
  ]);
  return { address, notifications };
}
