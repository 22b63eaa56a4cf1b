// Programs that listen on loopback only, and end with the test.

import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Program {
  child: ChildProcess;
  output: () => string;
}

const started: ChildProcess[] = [];
export const stopPrograms = () => started.splice(0).forEach((child) => child.kill('SIGKILL'));
// Before their directories are removed.
process.prependListener('exit', stopPrograms);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export function start(command: string, args: string[], env: NodeJS.ProcessEnv = {}): Program {
  // setpriv ends it even if this process is killed.
  const child = spawn('setpriv', ['--pdeathsig=KILL', command, ...args], {
    env: { ...process.env, ...env },
  });
  started.push(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (output += String(chunk)));
  }
  return { child, output: () => output };
}

/** Retries until `attempt` does not throw, and else throws its last error. */
export async function eventually<T>(attempt: () => T | Promise<T>, seconds = 90): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(250);
    }
  }
}

/** Starts Prometheus or Alertmanager on a free port, and gives its address once it is ready. */
export function startServer(command: string, args: string[]): Promise<string> {
  const server = start(command, [...args, '--web.listen-address=127.0.0.1:0']);
  return eventually(async () => {
    const address = /msg="Listening on" address=(\S+)/.exec(server.output())?.[1];
    if (address && (await fetch(`http://${address}/-/ready`)).ok) return address;
    throw new Error(`${command} did not start:\n${server.output()}`);
  }, 30);
}
