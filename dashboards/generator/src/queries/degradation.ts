import * as q from '../promql.ts';
import { ofItsProcesses } from './pool.ts';

/** A series for each process, with no `pool` label. */
export const level = ofItsProcesses('threadpool_degradation_level');
export const degraded = q.above(level, 0);
