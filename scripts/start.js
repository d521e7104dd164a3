// @ts-check
// `npm start`: installs what is missing, builds Salver and opens it. It shares its build with `npm test`.
// `npm start -- --release` makes the build that is shipped, which runs faster and takes far longer to make.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { targetFolder } from './lib/cargo.js';
import { executable, output, run } from './lib/run.js';
import { setUp } from './lib/setup.js';

const isRelease = process.argv.includes('--release');

setUp();
run('npm', ['run', 'build:ui']);
console.log(`\nThe first build takes ${isRelease ? 'up to half an hour' : 'about ten minutes'} on two cores.`);
const release = ['--release', '--package', 'salver-desktop', '--features=own-openssl'];
run('cargo', ['build', '--locked', ...(isRelease ? release : ['--workspace'])]);

const folder = join(targetFolder(), isRelease ? 'release' : 'debug');
const salver = join(folder, executable('salver'));
console.log(`\nThe command line is ${salver}`);

if (process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY) {
  console.log('Opening Salver. Closing its window leaves it in the tray; Quit there, or Ctrl-C here, stops it.');
  run(join(folder, executable('salver-desktop')), []);
} else {
  console.log('There is no display, so Salver runs without its window.\n');
  await serve();
}

async function serve() {
  const running = output(salver, ['status']);
  if (running) {
    console.log(running);
  } else {
    const host = spawn(salver, ['serve'], { stdio: ['ignore', 'pipe', 'inherit'] });
    host.on('exit', (code) => process.exit(code ?? 1));
    for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) process.on(signal, () => host.kill(signal));
    host.stdout.pipe(process.stdout);
    // It prints its address once it is ready.
    await once(host.stdout, 'data');
  }
  console.log(`\nOpen this in a browser to sign in. It works once:\n${output(salver, ['ui', '--print-url'])}`);
}
