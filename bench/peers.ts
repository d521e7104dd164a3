// The programs that Salver is compared with. Each is installed when it is first needed.
import { join } from 'node:path';
import { installOnce } from '../tests/support/install.ts';
import type { Launch } from '../tests/support/hosted.ts';
import { repository, targetFolder } from '../tests/support/programs.ts';
import { installPython, python } from '../tests/support/python.ts';

const pins = join(repository, 'bench', 'peers');

export function filesystemServer(folder: string): Launch {
  const script = join(repository, 'node_modules', '@modelcontextprotocol', 'server-filesystem', 'dist', 'index.js');
  return { command: process.execPath, args: [script, folder] };
}

export function mcpvault(vault: string): Launch {
  const modules = join(pins, 'node_modules');
  installOnce(modules, join(pins, 'package-lock.json'), [['npm', 'ci', '--ignore-scripts']]);
  return { command: process.execPath, args: [join(modules, '@bitbonsai', 'mcpvault', 'dist', 'server.js'), vault] };
}

export function gitServer(folder: string): Launch {
  installPython();
  return { command: python, args: ['-m', 'mcp_server_git', '--repository', folder] };
}

export function emailServer(): Launch {
  return { command: join(pythonPrograms('python-mail', 'mail-requirements.txt'), 'mcp-email-server'), args: ['stdio'] };
}

export function pythonWithRmc(): string {
  return join(pythonPrograms('python-rmc', 'requirements.txt'), 'python');
}

/** Each has an environment of its own, since their dependencies clash. */
function pythonPrograms(name: string, requirements: string): string {
  const venv = join(targetFolder(), name);
  installOnce(venv, join(pins, requirements), [
    ['python3', '-m', 'venv', '--clear', venv],
    [join(venv, 'bin', 'python'), '-m', 'pip', 'install', '--requirement', requirements],
  ]);
  return join(venv, 'bin');
}
