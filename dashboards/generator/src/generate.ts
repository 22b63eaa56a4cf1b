import { agent } from './boards/agent.ts';
import { breakers } from './boards/breakers.ts';
import { fleet } from './boards/fleet.ts';
import { poolBoard } from './boards/pool/index.ts';
import { radar } from './boards/radar.ts';
import { boardModel } from './grafana/board.ts';
import { agentRules } from './rules/agent.ts';
import { peakRules } from './rules/peak.ts';
import { poolRules } from './rules/pool.ts';
import { ruleFile } from './rules/rule.ts';

export const DEFAULTS = { prefix: 'threadpool', runbook: 'docs/runbook.md' };

/** Accepts what the agent's --metric-prefix does. */
function metricPrefix(text: string): string {
  const prefix = text.replace(/_+$/, '');
  if (/^[a-z_]\w*$/i.test(prefix)) return prefix;
  throw new Error(`--prefix: "${text}" must be letters, digits and _, and not start with a digit`);
}

/** Every generated file, by its path from the root of the repository. */
export function generate({ prefix, runbook } = DEFAULTS): Map<string, string> {
  if (!/^[^\s#]+$/.test(runbook) || runbook.includes('{{')) {
    throw new Error(`--runbook: "${runbook}" must be the address of a page, without a #fragment`);
  }
  const start = `${metricPrefix(prefix)}_`;
  const rename = (text: string) => text.replaceAll(`${DEFAULTS.prefix}_`, start);

  const files = new Map<string, string>();
  for (const board of [fleet, poolBoard, breakers, radar, agent]) {
    const json = JSON.stringify(boardModel(board), null, 2);
    files.set(`dashboards/${board.name}.json`, `${rename(json)}\n`);
  }
  for (const [name, rules] of Object.entries({
    pool: poolRules,
    peak: peakRules,
    agent: agentRules,
  })) {
    const file = ruleFile(`poolwatch-${name}`, rules, { rename, runbook });
    files.set(`alerts/${name}.rules.yml`, file);
  }
  return files;
}
