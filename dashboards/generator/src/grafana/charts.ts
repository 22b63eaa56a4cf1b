import * as common from '@grafana/grafana-foundation-sdk/common';
import * as heat from '@grafana/grafana-foundation-sdk/heatmap';
import { PromQueryFormat } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder as StatBuilder } from '@grafana/grafana-foundation-sdk/stat';
import { PanelBuilder as GraphBuilder } from '@grafana/grafana-foundation-sdk/timeseries';
import {
  type Described,
  finished,
  type Format,
  type Panel,
  PER_SECOND,
  SHARE,
  target,
} from './panel.ts';

/** The query is instant: the last value of a range would outlive the pool that it came from. */
export function stat(spec: Described & Format & { query: string; perLine?: number }): Panel {
  const builder = new StatBuilder()
    .withTarget(target(spec.query).instant())
    .graphMode(common.BigValueGraphMode.None)
    .colorMode(common.BigValueColorMode.Value)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']));
  return finished(builder, spec, { perLine: spec.perLine ?? 9, height: 3 });
}

interface Graph extends Described, Format {
  /** Queries by their legends. */
  lines: Record<string, string>;
  /** The same, for the limits and peaks that bound the lines. Dashed, so that they hide none. */
  limits?: Record<string, string>;
  /** For legends that are long, or many: one to a line, the highest first. */
  ranked?: boolean;
}

/** Left to itself, Grafana draws a line of zeros on an axis up to 100, which as a share is 10000%. */
const SHORTEST_AXIS: Record<string, number> = { [SHARE]: 0.01, s: 0.001, bytes: 1024 };

export function graph(spec: Graph): Panel {
  const queries = Object.entries({ ...spec.lines, ...spec.limits });
  const legend = new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .placement(common.LegendPlacement.Bottom)
    .displayMode(spec.ranked ? common.LegendDisplayMode.Table : common.LegendDisplayMode.List);
  if (spec.ranked) legend.calcs(['max']).sortBy('Max').sortDesc(true);

  const builder = new GraphBuilder()
    .targets(queries.map(([name, expr], index) => target(expr, index).range().legendFormat(name)))
    .legend(legend)
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    )
    .min(0)
    .axisSoftMax(spec.warnAbove ? spec.warnAbove * 1.25 : (SHORTEST_AXIS[spec.unit] ?? 1))
    .lineWidth(2);
  if (spec.warnAbove) {
    builder.thresholdsStyle(
      new common.GraphThresholdsStyleConfigBuilder().mode(common.GraphThresholdsStyleMode.Dashed),
    );
  }
  for (const name of Object.keys(spec.limits ?? {})) {
    builder.overrideByName(name, [
      { id: 'custom.lineStyle', value: { fill: 'dash', dash: [10, 10] } },
      { id: 'custom.lineWidth', value: 1 },
    ]);
  }
  return finished(builder, spec, { perLine: 3, height: spec.ranked ? 10 : 8 });
}

/** `buckets` gives the rates of a histogram of seconds: by `le`, or as one native histogram. */
export function heatmap(spec: Described & { buckets: string }): Panel {
  const builder = new heat.PanelBuilder()
    .withTarget(target(spec.buckets).range().format(PromQueryFormat.Heatmap).legendFormat('{{le}}'))
    .maxDataPoints(120)
    .calculate(false)
    .rowsFrame(new heat.RowsHeatmapOptionsBuilder().layout(common.HeatmapCellLayout.Le))
    .yAxis(new heat.YAxisConfigBuilder().unit('s').decimals(0))
    .cellValues(new heat.CellValuesBuilder().unit(PER_SECOND))
    .color(
      new heat.HeatmapColorOptionsBuilder()
        .mode(heat.HeatmapColorMode.Scheme)
        .scheme('Spectral')
        .fill('dark-orange')
        .exponent(0.5)
        .steps(64),
    )
    .tooltip(new heat.HeatmapTooltipBuilder().mode(common.TooltipDisplayMode.Single));
  return finished(builder, { ...spec, unit: PER_SECOND }, { perLine: 2, height: 9 });
}
