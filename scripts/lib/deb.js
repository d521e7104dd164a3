// @ts-check
// Packing built programs as a .deb. Tauri's bundler would not list the libraries that they are linked to.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { repository } from './run.js';

const PROGRAMS = ['salver', 'salver-desktop'];

/** Where each file is installed, and where it is in the repository. */
const FILES = {
  'usr/lib/systemd/user/salver.service': 'packaging/linux/salver.service',
  // Named after the program, which is how a desktop matches a window to its entry.
  'usr/share/applications/salver-desktop.desktop': 'packaging/linux/salver-desktop.desktop',
  'usr/share/doc/salver/copyright': 'LICENSE-MIT',
  'usr/share/doc/salver/LICENSE-APACHE': 'LICENSE-APACHE',
  'usr/share/doc/salver/LICENSE-FONTS': 'src-tauri/crates/ink/fonts/LICENSE',
  'usr/share/icons/hicolor/256x256/apps/salver.png': 'src-tauri/icons/icon.png',
};

const COMPLETIONS = {
  bash: 'usr/share/bash-completion/completions/salver',
  fish: 'usr/share/fish/vendor_completions.d/salver.fish',
  zsh: 'usr/share/zsh/vendor-completions/_salver',
};

/**
 * Returns the package's path.
 * @param {{ programs: string, out: string, compression?: 'gzip' | 'none' }} options The first two are absolute folders.
 */
export function makeDeb({ programs, out, compression = 'gzip' }) {
  const work = mkdtempSync(join(tmpdir(), 'salver-deb-'));
  const root = join(work, 'debian', 'salver');
  /** @type {(program: string, ...args: string[]) => string} */
  const ask = (program, ...args) => execFileSync(program, args, { cwd: work, encoding: 'utf8', stdio: 'pipe' }).trim();
  /** @param {string} path */
  const place = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };

  try {
    const packed = PROGRAMS.map((name) => {
      const program = place(`usr/bin/${name}`);
      ask('strip', '-o', program, join(programs, name));
      return program;
    });
    const salver = place('usr/bin/salver');
    for (const [path, source] of Object.entries(FILES)) copyFileSync(join(repository, source), place(path));
    for (const [shell, path] of Object.entries(COMPLETIONS)) {
      writeFileSync(place(path), `${ask(salver, 'completions', shell)}\n`);
    }

    // dpkg-shlibdeps wants a source package around it. What is loaded later is listed in the control file.
    writeFileSync(join(work, 'debian', 'control'), 'Source: salver\n\nPackage: salver\nArchitecture: any\n');
    const control = place('DEBIAN/control');
    /** @type {Record<string, string>} */
    const fields = {
      // To Debian, a tilde is what puts a prerelease before its release.
      version: ask(salver, '--version').replace('salver ', '').replace('-', '~'),
      architecture: ask('dpkg', '--print-architecture'),
      size: ask('du', '--summarize', '--apparent-size', '-k', root).replace(/\s.*/, ''),
      libraries: ask('dpkg-shlibdeps', '-O', ...packed).replace('shlibs:Depends=', ''),
    };
    const template = readFileSync(join(repository, 'packaging', 'linux', 'control'), 'utf8');
    writeFileSync(
      control,
      template.replace(/\$\{(\w+)\}/g, (whole, name) => fields[name] ?? whole),
    );

    // Whatever the builder's umask was.
    ask('chmod', '-R', 'u=rwX,go=rX', root);
    mkdirSync(out, { recursive: true });
    const deb = join(out, `salver_${fields.version}_${fields.architecture}.deb`);
    ask('dpkg-deb', '--root-owner-group', `-Z${compression}`, '--build', root, deb);
    return deb;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
