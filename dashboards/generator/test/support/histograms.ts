// Pools with the same tasks, whose histograms Prometheus keeps in different forms.

import { NATIVE_HISTOGRAMS, Prometheus } from './prometheus.ts';
import { type Point, remoteWrite } from './remote-write.ts';

/** Each pool has a fast instance and a slow one. This is what is kept of each. */
const FORMS = {
  classic: ['classic', 'classic'],
  native: ['native', 'native'],
  both: ['classic native', 'classic native'],
  'both-and-classic': ['classic native', 'classic'],
  'both-and-native': ['classic native', 'native'],
  mixed: ['native', 'classic'],
};

/** Tasks a second, each of which takes just so long. */
const LOADS = [
  { instance: 'fast', rate: 90, seconds: 0.125, slow: 0 },
  { instance: 'slow', rate: 10, seconds: 2, slow: 10 },
];

export async function startWithHistograms(end: number) {
  const points: Point[] = [];
  for (let age = 0; age <= 120; age += 15) {
    for (const [pool, forms] of Object.entries(FORMS)) {
      LOADS.forEach(({ instance, rate, seconds, slow }, index) => {
        const add = (name: string, value: Point['value'], own = {}) => {
          const labels = { job: 'j', application: 'shop', pool, instance, ...own };
          const second = end - 120 + age;
          points.push({ labels: { __name__: `threadpool_${name}`, ...labels }, second, value });
        };
        const count = rate * (age + 100);
        const sum = count * seconds;
        add('report_age_seconds', 1);
        add('slow_tasks_total', slow * (age + 100), { phase: 'run' });
        if (forms[index]!.includes('native')) {
          add('task_duration_seconds', { sum, buckets: [[8 * Math.log2(seconds), count]] });
        }
        if (!forms[index]!.includes('classic')) return;
        add('task_duration_seconds_count', count);
        add('task_duration_seconds_sum', sum);
        for (const le of [0.0625, 0.125, 1, 2, Infinity]) {
          const bound = { le: le === Infinity ? '+Inf' : String(le) };
          add('task_duration_seconds_bucket', le >= seconds ? count : 0, bound);
        }
      });
    }
  }
  const flags = [NATIVE_HISTOGRAMS, '--web.enable-remote-write-receiver'];
  const prometheus = await Prometheus.start({}, { flags });
  await remoteWrite(prometheus, points);
  return { prometheus, pools: Object.keys(FORMS) };
}
