// The .deb, unpacked outside the checkout. `npm run check:install` is the long form, which really installs it.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { makeDeb } from '../../scripts/lib/deb.js';
import { refundStory } from '../../scripts/lib/refund-story.js';
import { built, findOnPath } from '../support/programs.ts';
import { expect, test } from '../support/salver.ts';

const ask = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: 'utf8' }).trim();

/** The installed packages that hold the libraries which a program is linked to. */
function linkedPackages(program: string): string[] {
  const needed = [...ask('readelf', '--dynamic', program).matchAll(/\(NEEDED\).*\[(.+)\]/g)].map(([, name]) => name);
  const files = ask('ldd', program).match(/\/\S+/g) ?? [];
  const linked = files.filter((file) => needed.includes(basename(file)));
  expect(linked).toHaveLength(needed.length);
  // dpkg may know a file under /lib or under /usr/lib.
  const owners = ask('dpkg-query', '--search', ...linked.map((file) => `*${realpathSync(file).replace('/usr', '')}`));
  return owners.match(/^[^:\s]+(?=:)/gm) ?? [];
}

test('salver is loaded at a random address', () => {
  test.skip(process.platform !== 'linux', 'Other systems link nothing at a fixed one');
  expect(ask('readelf', '--file-header', built('salver'))).toMatch(/Type:\s+DYN/);
});

test('the .deb is complete, and its salver runs the refund story', async ({ salver }) => {
  test.skip(!findOnPath('dpkg-shlibdeps'), 'This system cannot make a .deb');
  const deb = makeDeb({ programs: resolve(dirname(built('salver'))), out: salver.scratch, compression: 'none' });
  const root = join(salver.scratch, 'root');
  ask('dpkg-deb', '--extract', deb, root);
  const programs = join(root, 'usr/bin');

  await test.step('files', () => {
    const listing = ask('dpkg-deb', '--contents', deb);
    expect(listing).not.toMatch(/^(?!(d|-)rw.r-.r-. root\/root)/m);
    for (const name of ['salver', 'salver-desktop']) {
      expect(listing).toMatch(new RegExp(`^-rwxr-xr-x .* \\./usr/bin/${name}$`, 'm'));
      expect(ask(join(programs, name), '--version')).toContain(ask('dpkg-deb', '--field', deb, 'Version'));
    }
    const entry = readFileSync(join(root, 'usr/share/applications/salver-desktop.desktop'), 'utf8');
    expect(listing).toContain(`/hicolor/256x256/apps/${/^Icon=(.+)/m.exec(entry)?.[1]}.png`);
    expect(listing).toContain('./usr/share/doc/salver/copyright');
  });

  await test.step('dependencies', () => {
    const depends = ask('dpkg-deb', '--field', deb, 'Depends').split(/[ ,]+/);
    const linked = ['salver', 'salver-desktop'].flatMap((name) => linkedPackages(join(programs, name)));
    expect(linked).toContain('libwebkit2gtk-4.1-0');
    expect(depends).toEqual(expect.arrayContaining([...linked, 'libayatana-appindicator3-1']));
  });

  await test.step('the desktop entry and the unit', () => {
    // systemd checks that the unit's programs exist.
    const unit = join(salver.scratch, 'salver.service');
    const text = readFileSync(join(root, 'usr/lib/systemd/user/salver.service'), 'utf8');
    writeFileSync(unit, text.replaceAll('/usr/bin/', `${programs}/`));
    const checks = {
      'desktop-file-validate': [join(root, 'usr/share/applications/salver-desktop.desktop')],
      'systemd-analyze': ['verify', '--user', unit],
    };
    for (const [checker, args] of Object.entries(checks).filter(([checker]) => findOnPath(checker))) {
      const { status, stdout, stderr } = spawnSync(checker, args, { env: salver.env, encoding: 'utf8' });
      expect(status, stdout + stderr).toBe(0);
      // Both only warn about a key that they do not know.
      expect(stdout + stderr).not.toContain('salver');
    }
  });

  const variables = Object.entries({ ...salver.env, PATH: `${programs}:/usr/bin:/bin` }).map((pair) => pair.join('='));
  await refundStory(['env', '-i', `--chdir=${salver.userHome}`, ...variables]);
});
