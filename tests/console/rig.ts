// A real agent, and applications that do as a test says.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';
import {
  eventually,
  start,
  stopPrograms,
} from '../../dashboards/generator/test/support/programs.ts';

export { eventually, start };
export const run = promisify(execFile);
export const POOLWATCH = process.env.POOLWATCH_PROGRAM ?? 'poolwatch';

/** Markup, a terminal escape, and what has a meaning in a URL; then how the product shows it. */
export const ODD_NAME = '<img src=x>\x1b[2J/?#%&amp;';
export const ODD_TEXT = ODD_NAME.replace('\x1b', '\\x1b');

const root = mkdtempSync(join(tmpdir(), 'poolwatch-'));
after(stopPrograms);
process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));

export class Agent {
  readonly directory = mkdtempSync(join(root, 'agent-'));
  readonly flags = ['--socket', join(this.directory, 'agent.sock'), '--state-dir', this.directory];
  program;
  private readonly policy;

  /** With the text of a policy file, if any. */
  constructor(policy?: string) {
    this.policy = policy;
    this.program = this.launch('127.0.0.1:0');
  }

  private launch(control: string) {
    const file = join(this.directory, 'policy.yaml');
    if (this.policy) writeFileSync(file, this.policy);
    return start(POOLWATCH, [
      'agent',
      ...this.flags,
      ...(this.policy ? ['--policy', file] : []),
      '--metrics-listen=127.0.0.1:0',
      `--control-listen=${control}`,
    ]);
  }

  async restart(control = '127.0.0.1:0') {
    await this.stop();
    this.program = this.launch(control);
  }

  async stop() {
    if (this.program.child.kill('SIGKILL')) await once(this.program.child, 'exit');
  }

  /** Waits for the agent to answer. */
  cli(...words: string[]) {
    return eventually(
      async () => (await run(POOLWATCH, [...words, ...this.flags], { maxBuffer: 1 << 24 })).stdout,
      30,
    );
  }

  /** tests/e2e/scripted_client.cc has the commands. */
  async application(name: string, ...commands: string[]) {
    await this.cli('pools');
    const program = start(process.env.SCRIPTED_CLIENT ?? 'scripted_client', [], {
      POOLWATCH_SOCKET: this.flags[1],
      POOLWATCH_APPLICATION: name,
    });
    const tell = (...lines: string[]) => program.child.stdin?.write(lines.join('\n') + '\n');
    tell(...commands);
    return { ...program, tell };
  }
}
