// A board of its own, since it is the only panel that needs a plugin.

import { PanelBuilder } from '@grafana/grafana-foundation-sdk/dashboard';
import { readFileSync } from 'node:fs';
import type { Board } from '../grafana/board.ts';
import { finished, target } from '../grafana/panel.ts';
import * as q from '../promql.ts';
import { ONE_ENVIRONMENT } from './pool/index.ts';
import { REJECTED_BY_TAG } from './pool/load.ts';

const rejections = q.sum(`increase(${REJECTED_BY_TAG}[$__range])`, ['tag']);

const chart = new PanelBuilder()
  .type('volkovlabs-echarts-panel')
  .withTarget(
    target(q.top(10, q.above(rejections, 0)))
      .instant()
      .legendFormat('{{tag}}'),
  )
  .options({
    renderer: 'canvas',
    map: 'none',
    editorMode: 'code',
    getOption: readFileSync(new URL('radar-option.js', import.meta.url), 'utf8'),
  });

export const radar: Board = {
  name: 'radar',
  description: 'Whose tasks are rejected. Needs the Business Charts plugin.',
  filters: ONE_ENVIRONMENT,
  handsOverTo: ['pool'],
  sections: {
    '': [
      finished(
        chart,
        {
          title: 'Rejected tasks by tag',
          description:
            'The ten highest tags over the time range, as Prometheus estimates them. One spike is ' +
            'a tag that floods the pool; a round shape is a pool too small for everyone.',
          unit: 'short',
        },
        { perLine: 1, height: 18 },
      ),
    ],
  },
};
