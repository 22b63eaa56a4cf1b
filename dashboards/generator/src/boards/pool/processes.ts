import { table } from '../../grafana/table.ts';
import * as q from '../../promql.ts';
import { reportAge } from '../../queries/pool.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { busiestFirst, liveRows, overrideColumn, vitals } from '../pool-tables.ts';

const ROWS = ['instance', 'process_index', 'application', 'pool', 'job'];
const each = (gauge: string, unit = 'none') => ({ query: q.max(gauge, ROWS), unit });

export const processes = table({
  title: 'Processes, worst first',
  description: 'If one stands out, look at that process. If all are alike, at the load.',
  rows: ROWS,
  columns: liveRows(ROWS, vitals(ROWS)),
  thenBy: busiestFirst(ROWS),
  height: 7,
});

export const settings = table({
  title: 'Settings in effect',
  description:
    "As of each process's last report. `poolwatch changes` says who set an override, and why.",
  rows: ROWS,
  columns: {
    Override: overrideColumn(q.max('threadpool_override_active', ROWS)),
    Core: each('threadpool_core_threads'),
    Max: each('threadpool_max_threads'),
    Capacity: each('threadpool_queue_capacity'),
    'Refused layers': { ...each('threadpool_refused_layers'), warnAbove: 0 },
    'Report age': { ...each(reportAge, 's'), warnAbove: THRESHOLDS.stale_seconds },
  },
  height: 7,
});
