import type { DataFrame } from '@grafana/data';
import { runInThisContext } from 'node:vm';
import { type EChartsOption, init, setPlatformAPI } from 'echarts';
import { board } from './files.ts';
import { data } from './grafana-data.ts';

/** Runs the panel's code as the Business Charts plugin does, and has ECharts draw the result. */
export function drawRadar(series: DataFrame[]): string {
  const { getOption } = board('radar').panels[0]!.options as { getOption: string };
  const code = runInThisContext(`(context) => {${getOption}}`) as (c: object) => EChartsOption;
  // jsdom has no canvas to measure text on.
  setPlatformAPI({ measureText: (text) => ({ width: 8 * text.length }) });
  const chart = init(null, null, { renderer: 'svg', ssr: true, width: 1200, height: 640 });
  const option = code({ panel: { data: { series } }, grafana: { theme: data.createTheme() } });
  chart.setOption({ ...option, animation: false });
  const svg = chart.renderToSVGString();
  chart.dispose();
  return svg;
}
