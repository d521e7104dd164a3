// `salver remarkable render`, beside the usual Python converter.
import { execFileSync, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Pixels } from '../tests/support/pictures.ts';
import { built } from '../tests/support/programs.ts';
import { expect, render, sample, test } from '../tests/support/tablet.ts';
import { compare, timed } from './measure.ts';
import { pythonWithRmc } from './peers.ts';
import { addRace } from './rows.ts';

/** One process, which is quicker than the two programs. */
const CONVERT = `
import sys, cairosvg, rmc
rmc.rm_to_svg(sys.argv[1], "theirs.svg")
cairosvg.svg2png(url="theirs.svg", write_to="theirs.png", background_color="white",
                 output_width=int(sys.argv[2]), output_height=int(sys.argv[3]))`;

test('one page', async ({ salver }) => {
  const file = sample('/writing_tools.rm');
  const { width, height } = (await render(salver, file))[0] ?? {};
  const command = (program: string, args: string[]) => () =>
    timed(async () => execFileSync(program, args, { cwd: salver.scratch, env: salver.env, stdio: 'pipe' }));
  const medians = await compare(
    {
      ours: command(built('salver'), ['remarkable', 'render', file, '--out', 'pages']),
      theirs: command(pythonWithRmc(), ['-c', CONVERT, file, `${width}`, `${height}`]),
    },
    { rounds: 11, warmUp: 1, unit: 'ms' },
  );
  expect(new Pixels(join(salver.scratch, 'theirs.png'))).toMatchObject({ width, height });
  addRace({ ...medians, topic: 'render', work: 'A reMarkable page to PNG', beside: 'rmc and CairoSVG', target: 15 });
});

test('a notebook, on one core and on all', { tag: '@long' }, async ({ salver, library }) => {
  library.notebook('n', 'Notebook', Array<string>(100).fill('writing_tools'));
  const args = [built('salver'), 'remarkable', 'render', join(library.root, 'n.content'), '--out', salver.scratch];
  const on = (cores: string) => () =>
    timed(async () => expect(spawnSync('taskset', ['-c', cores, ...args], { env: salver.env }).status).toBe(0));
  const medians = await compare(
    { one: on('0'), all: on(`0-${availableParallelism() - 1}`) },
    { rounds: 5, unit: 'ms' },
  );
  console.log(`  100 pages: ${(medians.one / medians.all).toFixed(2)} times as fast on all cores`);
});
