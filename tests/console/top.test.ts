// `poolwatch top` in a real terminal.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { Agent, ODD_NAME, ODD_TEXT, POOLWATCH, eventually, run, start } from './rig.ts';

const quoted = (words: string[]) => words.map((word) => `'${word}'`).join(' ');

async function openTerminal(...commands: string[]) {
  const agent = new Agent();
  await agent.application(
    'shop',
    'create calm 2 10',
    'create jam 1 5',
    'hold jam 1 ""',
    ...commands,
  );
  const server = ['-u', '-f', '/dev/null', '-S', join(agent.directory, 'tmux')];
  start('tmux', [...server, '-D']);
  const tmux = async (...words: string[]) =>
    (await run('tmux', ['-N', ...server, ...words])).stdout;
  await eventually(() =>
    tmux('new-session', '-d', '-x', '170', '-y', '14', 'env PS1=ready: HISTFILE= bash --norc'),
  );
  const type = (...keys: string[]) => tmux('send-keys', ...keys);
  const see = (pattern: RegExp) =>
    eventually(async () => {
      const screen = await tmux('capture-pane', '-p');
      assert.match(screen, pattern);
      return screen;
    }, 30);
  await see(/ready:/);
  return { agent, tmux, type, see, top: quoted([POOLWATCH, 'top', ...agent.flags]) };
}

test('lists the worst first, keeps names as text, scrolls, and follows the window', async () => {
  const { tmux, type, see, top } = await openTerminal(`create "${ODD_NAME}" 1 1`, 'many 30 30');
  await type(top, 'Enter');
  const screen = await see(/33 pools.*\n\nSTATE.*\nstuck tasks +jam .* 100% +1\/1 +0\/5/);
  assert.ok(screen.includes(ODD_TEXT), screen);
  await type('End');
  await see(/24-33 of 33/);
  await tmux('resize-window', '-x', '40', '-y', '40');
  await see(/^STATE +POOL +ACTIVE *\nstuck tasks +jam +1\/1\n/m);
});

test('shows no numbers while the agent is frozen or gone, and finds the next one', async () => {
  const { agent, type, see, top } = await openTerminal();
  await type(top, 'Enter');
  await see(/jam/);
  await agent.stop();
  assert.doesNotMatch(await see(/No data/), /jam/);
  await agent.restart();
  await see(/jam/);
  agent.program.child.kill('SIGSTOP');
  assert.doesNotMatch(await see(/has not answered/), /jam/);
  await type('q');
  await see(/ready:\n/);
});

test('gives the terminal back after q, Ctrl-C and Ctrl-Z', async () => {
  const { tmux, type, see, top } = await openTerminal();
  const modes = () => tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}');
  for (const key of ['q', 'C-c']) {
    await type(
      `clear; was=$(stty -g); ${top} && [ $was = $(stty -g) ] && echo RESTORED $?`,
      'Enter',
    );
    await see(/q quit/);
    assert.equal(await modes(), '1 0 0\n');
    await type(key);
    await see(/RESTORED 0/);
    assert.equal(await modes(), '0 1 1\n');
  }
  await type(top, 'Enter');
  await see(/q quit/);
  await type('C-z');
  await see(/Stopped/);
  assert.equal(await modes(), '0 1 1\n');
  await type('fg', 'Enter');
  await see(/jam[^]*q quit/);
});

test('prints once without a terminal, and fails without an agent', async () => {
  const agent = new Agent();
  await agent.application('shop', `create "${ODD_NAME}" 1 1`);
  await eventually(async () => {
    const table = await agent.cli('top');
    assert.ok(
      table.startsWith('STATE') && table.includes(ODD_TEXT) && !table.includes('\x1b'),
      table,
    );
  });
  await agent.stop();
  await assert.rejects(run(POOLWATCH, ['top', ...agent.flags]), { code: 3 });
});
