// Which upstream is failing, and what do its callers get?

import { type Board, rowLink } from '../grafana/board.ts';
import { graph } from '../grafana/charts.ts';
import { PER_SECOND, SHARE } from '../grafana/panel.ts';
import { type Column, table } from '../grafana/table.ts';
import * as q from '../promql.ts';
import * as breaker from '../queries/breaker.ts';
import { THRESHOLDS } from '../thresholds.ts';
import { changeMarks, overrideColumn } from './pool-tables.ts';

const failed = (by: q.Labels) => ({
  query: q.pooledRatio(breaker.failedShare, by),
  unit: SHARE,
  warnAbove: THRESHOLDS.failed_call_share,
});

/** An ended breaker's counters stay for ten minutes, and must make no row. */
const ofLive = (query: string, by: q.Labels) => q.andOn(by, query, breaker.live);

const figures = (by: q.Labels): Record<string, Column> => ({
  State: { query: q.worst(breaker.STATES, by), unit: 'none', names: breaker.STATES },
  Calls: { query: ofLive(q.sum(breaker.counted, by), by), unit: PER_SECOND },
  Failed: { ...failed(by), query: ofLive(failed(by).query, by) },
  Abandoned: { query: q.sum(breaker.abandoned, by), unit: 'short', warnAbove: 0 },
});

const FAILED_MEANS = 'Failed calls had an error, timed out, were rejected or were short-circuited.';
const notClosed = q.binary('-', 1, 'threadpool_breaker_state{state="closed"}');

export const fleetBreakers = table({
  title: 'Breakers, worst first',
  description: `State is that of the worst process. ${FAILED_MEANS} Click a breaker to see why.`,
  empty: 'No circuit breaker is reporting',
  rows: ['application', 'breaker', 'pool', 'namespace', 'cluster', 'job'],
  columns: {
    ...figures(breaker.BREAKER),
    'Processes not closed': {
      query: q.avg(q.andOn(breaker.BREAKER_PROCESS, notClosed, breaker.live), breaker.BREAKER),
      unit: SHARE,
      warnAbove: 0,
    },
  },
  link: rowLink('breaker', 'breakers', [...q.ENVIRONMENT, 'application', 'breaker']),
  height: 6,
});

const ROWS = ['breaker', 'instance', 'process_index', 'application', 'pool', 'job'];
const NAME = ['application', 'breaker'];
const LEGEND = '{{application}}/{{breaker}}';
const byOutcome = (counter: string) => ({ '{{outcome}}': q.sum(q.rate(counter), ['outcome']) });

export const breakers: Board = {
  name: 'breakers',
  description: 'Circuit breakers over their instances: why calls fail, and what callers get.',
  filters: {
    from: 'threadpool_breaker_timeout_seconds',
    labels: {
      cluster: 'one',
      namespace: 'one',
      job: 'some',
      application: 'some',
      breaker: 'all',
      instance: 'all',
    },
  },
  annotations: [changeMarks('threadpool_breaker_config_changes_total', 'breaker')],
  sections: {
    '': [
      table({
        title: 'Processes, worst first',
        description: `${FAILED_MEANS} If only one process stands out, look at its host.`,
        empty: 'No such breaker is reporting',
        rows: ROWS,
        columns: {
          ...figures(ROWS),
          Timeout: { query: q.max(breaker.live, ROWS), unit: 's' },
          Override: overrideColumn(ofLive(q.max('threadpool_breaker_override_active', ROWS), ROWS)),
        },
        link: rowLink('pool', 'pool', ['job', 'application', 'pool'], ['cluster', 'namespace']),
      }),
    ],
    'Why do calls fail?': [
      graph({
        title: 'Calls by outcome',
        description:
          'A rejected call found no room in the pool. A short_circuited one was not tried. An ' +
          "ignored one was the caller's own mistake, or cancelled by it.",
        unit: PER_SECOND,
        lines: byOutcome('threadpool_breaker_calls_total'),
      }),
      graph({
        title: 'Failed calls',
        description: `${FAILED_MEANS} Their callers got the fallback, if there is one.`,
        empty: 'No call was made',
        ...failed(NAME),
        lines: { [LEGEND]: failed(NAME).query },
      }),
    ],
    'Since when?': [
      graph({
        title: 'Breakers by state',
        description: 'One for each process, at the time of a scrape.',
        unit: 'short',
        lines: {
          '{{state}}': q.sum(ofLive('threadpool_breaker_state', breaker.BREAKER_PROCESS), [
            'state',
          ]),
        },
      }),
      graph({
        title: 'Openings',
        description: 'Each failed trial counts. It shows a breaker that is closed at every scrape.',
        unit: 'opm',
        lines: {
          [LEGEND]: q.binary('*', q.sum(q.rate('threadpool_breaker_opened_total'), NAME), 60),
        },
      }),
    ],
    'What is the harm?': [
      graph({
        title: 'Fallbacks',
        description: 'When a fallback has an error, its caller gets no answer at all.',
        unit: PER_SECOND,
        lines: byOutcome('threadpool_breaker_fallbacks_total'),
      }),
      graph({
        title: 'Abandoned calls',
        description: 'Calls that have timed out and ignore their stop token. Each holds a worker.',
        unit: 'short',
        lines: { [LEGEND]: q.sum(breaker.abandoned, NAME) },
      }),
    ],
  },
};
