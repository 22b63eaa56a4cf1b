// @grafana/data, given the browser and the registries that Grafana's front end would give it.

import type * as Data from '@grafana/data';
import { JSDOM } from 'jsdom';
import { createRequire } from 'node:module';

const { window } = new JSDOM('', { url: 'http://localhost' });
Object.assign(globalThis, { window, document: window.document });
export const data = createRequire(import.meta.url)('@grafana/data') as typeof Data;

const editor = () => null;

data.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(data.standardTransformers))].map((transformation) => ({
    id: transformation.id,
    name: transformation.name,
    transformation: () => Promise.resolve(transformation),
    editor,
    imageDark: '',
    imageLight: '',
  })),
);

const STANDARD = ['unit', 'min', 'noValue', 'thresholds', 'mappings', 'links'];
const CUSTOM = ['custom.cellOptions', 'custom.width', 'custom.minWidth', 'custom.lineStyle'];

data.standardFieldConfigEditorRegistry.setInit(() =>
  [...STANDARD, ...CUSTOM].map((id) => ({
    id,
    name: id,
    path: id.replace('custom.', ''),
    isCustom: CUSTOM.includes(id),
    editor,
    override: editor,
    process: id === 'noValue' ? data.stringOverrideProcessor : data.identityOverrideProcessor,
    shouldApply: () => true,
  })),
);
