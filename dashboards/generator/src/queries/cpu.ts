// The CPU of the processes that have a pool. These series have no `pool` label.

import * as q from '../promql.ts';

const used = q.rate('threadpool_process_cpu_seconds_total');
export const shareOfUsable = { part: used, whole: 'threadpool_process_usable_cpus' };
export const shareOfQuota = { part: used, whole: 'threadpool_process_quota_cpus' };
export const throttled = q.rate('threadpool_process_cpu_throttled_seconds_total');
