// What every kind of panel shares.

import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder, QueryEditorMode } from '@grafana/grafana-foundation-sdk/prometheus';

export const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };

export interface Panel {
  model: dashboard.Panel;
  /** The most panels of this shape that share a line. */
  perLine: number;
  height: number;
}

export interface Described {
  title: string;
  description: string;
  /** What to say when the queries give nothing. */
  empty?: string;
}

/** How a number is shown. */
export interface Format {
  /** One of Grafana's unit ids. */
  unit: string;
  /** A value above this needs attention. */
  warnAbove?: number;
  /** Shows these values as words. */
  names?: { rank: number; name: string; color: string }[];
}

export const SHARE = 'percentunit';
export const PER_SECOND = 'ops';

export const target = (expr: string, index = 0) =>
  new DataqueryBuilder()
    .datasource(DATASOURCE)
    .editorMode(QueryEditorMode.Code)
    .refId(String.fromCharCode('A'.charCodeAt(0) + index))
    .expr(expr);

export function fieldConfig({ unit, warnAbove, names }: Format): dashboard.FieldConfig {
  const steps: dashboard.Threshold[] = [{ value: null, color: 'text' }];
  // A step of Grafana's includes its own value.
  if (warnAbove !== undefined) steps.push({ value: warnAbove + 1e-9, color: 'orange' });
  const words = names?.map(({ rank, name, color }) => [rank, { text: name, color }] as const);
  return {
    unit,
    thresholds: { mode: dashboard.ThresholdsMode.Absolute, steps },
    mappings: words && [
      { type: dashboard.MappingType.ValueToText, options: Object.fromEntries(words) },
    ],
  };
}

export function finished(
  builder: { build(): dashboard.Panel },
  spec: Described & Format,
  shape: Omit<Panel, 'model'>,
): Panel {
  const built = builder.build();
  const defaults = { ...built.fieldConfig?.defaults, ...fieldConfig(spec), noValue: spec.empty };
  const model = {
    ...built,
    title: spec.title,
    description: spec.description,
    datasource: DATASOURCE,
    fieldConfig: { defaults, overrides: built.fieldConfig?.overrides ?? [] },
  };
  return { model, ...shape };
}
