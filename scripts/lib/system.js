// @ts-check
// The system's own packages: what building needs, and what testing needs besides.
import { existsSync } from 'node:fs';
import { attempt, fail, findOnPath, output, run } from './run.js';

const DEBIAN_BUILD = [
  'build-essential',
  'ca-certificates',
  'curl',
  'libayatana-appindicator3-dev',
  'libssl-dev',
  'libwebkit2gtk-4.1-dev',
  'pkg-config',
];

const DEBIAN_TEST = [
  'dbus-x11',
  'desktop-file-utils',
  'dovecot-imapd',
  'dropbear-bin',
  'dunst',
  'faketime',
  'fonts-noto-cjk',
  'git',
  'gnome-keyring',
  'imagemagick',
  'libnss-wrapper',
  'openbox',
  'openssh-client',
  'openssh-sftp-server',
  'openssl',
  'python3-aiosmtpd',
  'python3-radicale',
  'ripgrep',
  'trayer',
  'webkit2gtk-driver',
  'xauth',
  'xdotool',
  'xvfb',
];

/** @param {{ testing: boolean }} purpose */
export function ensureSystemPackages({ testing }) {
  if (process.platform === 'darwin') return ensureAppleTools();
  if (process.platform === 'win32') return ensureMicrosoftTools();
  if (findOnPath('apt-get')) return ensureDebianPackages([...DEBIAN_BUILD, ...(testing ? debianTestPackages() : [])]);
  if (output('pkg-config', ['--exists', 'webkit2gtk-4.1']) === undefined) {
    fail(`This system has no apt-get. Install its equivalents of these, then try again:\n${DEBIAN_BUILD.join(' ')}`);
  }
}

function debianTestPackages() {
  const hasVenv = output('python3', ['-c', 'import ensurepip, venv']) !== undefined;
  // Ubuntu's Chromium is a snap, so Playwright's own is used there.
  const isUbuntu = output('grep', ['-qi', 'ubuntu', '/etc/os-release']) !== undefined;
  return [...DEBIAN_TEST, ...(hasVenv ? [] : ['python3-venv']), ...(isUbuntu ? [] : ['chromium'])];
}

/** @param {string[]} packages */
function ensureDebianPackages(packages) {
  const missing = packages.filter((name) => output('dpkg-query', ['-Wf', '${db:Status-Status}', name]) !== 'installed');
  if (missing.length === 0) return;

  const install = ['install', '--yes', '--no-install-recommends', ...missing];
  const isRoot = process.getuid?.() === 0;
  if (!isRoot && !findOnPath('sudo')) {
    fail(`Run this as root, then try again:\napt-get update && apt-get ${install.join(' ')}`);
  }
  console.log(`These system packages are missing, and will be installed: ${missing.join(' ')}`);
  const asRoot = isRoot ? 'env' : 'sudo';
  const apt = [...(isRoot ? [] : ['env']), 'DEBIAN_FRONTEND=noninteractive', 'apt-get'];
  // One broken source among the user's own fails the update, but not the install.
  attempt(asRoot, [...apt, 'update']);
  run(asRoot, [...apt, ...install]);
  // Its package starts a mail server for the whole network. The tests start their own, on loopback.
  if (missing.includes('dovecot-imapd') && existsSync('/run/systemd/system')) {
    attempt(asRoot, ['systemctl', 'disable', '--now', 'dovecot']);
  }
}

function ensureAppleTools() {
  if (output('xcode-select', ['--print-path'])) return;
  run('xcode-select', ['--install']);
  fail("Apple's command line tools are being installed. Try again when that has finished.");
}

function ensureMicrosoftTools() {
  const finder = `${process.env['ProgramFiles(x86)']}\\Microsoft Visual Studio\\Installer\\vswhere.exe`;
  if (output(finder, ['-products', '*', '-find', 'VC\\Tools\\MSVC\\**\\link.exe'])) return;
  const parts = '--wait --passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended';
  run('winget', ['install', '--exact', '--id', 'Microsoft.VisualStudio.2022.BuildTools', '--override', parts]);
}
