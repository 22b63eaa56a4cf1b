// What the charts over time share: the frame, the time axis and the cursor.

import { svg } from './dom.js';

/** @typedef {{samples: Sample[], span: number, cursor: Sample | undefined}} Timeline */

export class Plot {
  /**
   * @param {Timeline} timeline
   * @param {number} width
   * @param {number} height
   * @param {number} left Room for the labels of the vertical axis.
   */
  constructor(timeline, width, height, left) {
    this.timeline = timeline;
    this.width = width;
    this.height = height;
    this.left = left;
    this.right = width - 2;
    this.top = 8;
    this.bottom = height - 20;
  }

  /** @param {number} age Seconds before now. */
  x(age) {
    return this.right - Math.min(age / this.timeline.span, 1) * (this.right - this.left);
  }

  /** The inverse of x(). @param {number} x */
  age(x) {
    return ((this.right - x) / (this.right - this.left)) * this.timeline.span;
  }

  /** @param {number} y @param {string} label */
  gridLine(y, label) {
    return svg(
      'g',
      '',
      svg('line', { class: 'grid', x1: this.left, x2: this.right, y1: y, y2: y }),
      svg('text', { x: this.left - 6, y: y + 4, 'text-anchor': 'end' }, label),
    );
  }

  /** @param {...SVGElement} marks */
  draw(...marks) {
    const { span, cursor } = this.timeline;
    const step = [15, 30, 60].find((seconds) => this.x(0) - this.x(seconds) >= 52) ?? 120;
    const ticks = [];
    for (let age = 0; age <= span; age += step) {
      const label = age === 0 ? 'now' : step < 60 ? `−${age} s` : `−${age / 60} min`;
      ticks.push(
        svg(
          'text',
          { x: this.x(age), y: this.height - 3, 'text-anchor': age === 0 ? 'end' : 'middle' },
          label,
        ),
      );
    }
    const x = cursor && this.x(cursor.age_seconds);
    return svg(
      'svg',
      { width: this.width, height: this.height, 'aria-hidden': 'true' },
      svg('g', '', ...marks),
      svg('g', '', ...ticks),
      x !== undefined &&
        svg('line', { class: 'cursor', x1: x, x2: x, y1: this.top, y2: this.bottom }),
    );
  }
}
