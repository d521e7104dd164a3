// The Python packages of tests/python: the official client and git server, and FastAPI.
import { test } from '@playwright/test';
import { join } from 'node:path';
import { installOnce } from './install.ts';
import { repository, targetFolder } from './programs.ts';

const isWindows = process.platform === 'win32';
const venv = join(targetFolder(), 'python-client');

export const sources = join(repository, 'tests', 'python');
export const python = join(venv, isWindows ? 'Scripts' : 'bin', 'python');

export function installPython(): void {
  test.setTimeout(600_000);
  installOnce(venv, join(sources, 'requirements.txt'), [
    [isWindows ? 'python' : 'python3', '-m', 'venv', '--clear', venv],
    [python, '-m', 'pip', 'install', '--requirement', 'requirements.txt'],
  ]);
}
