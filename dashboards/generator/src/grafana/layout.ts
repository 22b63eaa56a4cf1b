import type { GridPos } from '@grafana/grafana-foundation-sdk/dashboard';
import type { Panel } from './panel.ts';

const GRID_WIDTH = 24;

/** Neighbours of one shape share lines, evenly: four graphs make two lines of two. */
function lines(panels: Panel[]): Panel[][] {
  const perLine = panels[0]?.perLine;
  if (perLine === undefined) return [];
  const firstOther = panels.findIndex((panel) => panel.perLine !== perLine);
  const alike = firstOther < 0 ? panels.length : firstOther;
  const length = Math.ceil(alike / Math.ceil(alike / perLine));
  return [panels.slice(0, length), ...lines(panels.slice(length))];
}

/** Gives each panel its place, in reading order and from `top` down. Every line is filled. */
export function laidOut(panels: Panel[], top: number) {
  let y = top;
  const placed = lines(panels).flatMap((line) => {
    const h = Math.max(...line.map((panel) => panel.height));
    const edge = (index: number) => Math.round((GRID_WIDTH * index) / line.length);
    y += h;
    return line.map(({ model }, index) => {
      const gridPos: GridPos = { x: edge(index), y: y - h, w: edge(index + 1) - edge(index), h };
      return { ...model, gridPos };
    });
  });
  return { placed, bottom: y };
}
