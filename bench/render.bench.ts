// `salver remarkable render`, beside the usual Python converter.
import { execFileSync, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { installOnce } from '../tests/support/install.ts';
import { Pixels } from '../tests/support/pictures.ts';
import { built, repository, targetFolder } from '../tests/support/programs.ts';
import { expect, render, sample, test } from '../tests/support/tablet.ts';
import { compare, timed, verdict } from './measure.ts';

const TARGET_RATIO = 15;
const venv = join(targetFolder(), 'python-rmc');
const python = join(venv, 'bin', 'python');
/** One process, which is quicker than the two programs. */
const CONVERT = `
import sys, cairosvg, rmc
rmc.rm_to_svg(sys.argv[1], "theirs.svg")
cairosvg.svg2png(url="theirs.svg", write_to="theirs.png", background_color="white",
                 output_width=int(sys.argv[2]), output_height=int(sys.argv[3]))`;

test('one page', async ({ salver }) => {
  installOnce(venv, join(repository, 'bench', 'peers', 'requirements.txt'), [
    ['python3', '-m', 'venv', '--clear', venv],
    [python, '-m', 'pip', 'install', '--requirement', 'requirements.txt'],
  ]);
  const file = sample('/writing_tools.rm');
  const { width, height } = (await render(salver, file))[0] ?? {};
  const command = (program: string, args: string[]) => () =>
    timed(async () => execFileSync(program, args, { cwd: salver.scratch, env: salver.env, stdio: 'pipe' }));
  const medians = await compare(
    {
      salver: command(built('salver'), ['remarkable', 'render', file, '--out', 'pages']),
      'rmc and CairoSVG': command(python, ['-c', CONVERT, file, `${width}`, `${height}`]),
    },
    { rounds: 21, unit: 'ms' },
  );
  expect(new Pixels(join(salver.scratch, 'theirs.png'))).toMatchObject({ width, height });
  verdict(`${width} × ${height}`, medians['rmc and CairoSVG'] / medians.salver, TARGET_RATIO);
});

test('a notebook, on one core and on all', async ({ salver, library }) => {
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
