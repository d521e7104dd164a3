// @ts-check
// `npm run icons`: draws every icon from src-tauri/icons/salver.svg, with Chromium.
import { chromium } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromiumFlags, findChromium } from './lib/chromium.js';
import { repository } from './lib/run.js';

const folder = join(repository, 'src-tauri', 'icons');
const source = readFileSync(join(folder, 'salver.svg'), 'utf8');
const TRAY_SIZE = 64;
const ICO_SIZES = [32, 16, 24, 48, 64, 256];
const ICNS_SIZES = { ic11: 32, ic12: 64, ic07: 128, ic08: 256, ic09: 512 };
/** macOS expects an icon to leave this share of each side empty. */
const MACOS_MARGIN = 0.1;

const browser = await chromium.launch({ executablePath: findChromium(), args: chromiumFlags });
const page = await browser.newPage();

/**
 * @param {number} size
 * @param {{ state?: string, count?: string, margin?: number }} [options]
 */
async function draw(size, { state, count = '', margin = 0 } = {}) {
  const svg = state ? source.replace('<svg', `<svg class="${state}"`) : source;
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<body style="margin: ${Math.round(size * margin)}px; display: grid">${svg}`);
  await page.locator('#count').evaluate((text, count) => void (text.textContent = count), count);
  return page.screenshot({ omitBackground: true });
}

async function ico() {
  const directory = Buffer.alloc(6 + 16 * ICO_SIZES.length);
  directory.set([0, 0, 1, 0, ICO_SIZES.length, 0]);
  let file = directory;
  for (const [index, size] of ICO_SIZES.entries()) {
    const [png, entry] = [await draw(size), 6 + 16 * index];
    file.set([size % 256, size % 256, 0, 0, 1, 0, 32, 0], entry);
    file.writeUInt32LE(png.length, entry + 8);
    file.writeUInt32LE(file.length, entry + 12);
    file = Buffer.concat([file, png]);
  }
  return file;
}

/**
 * @param {string} type
 * @param {Buffer} content
 */
function icnsChunk(type, content) {
  const chunk = Buffer.concat([Buffer.from(type), Buffer.alloc(4), content]);
  chunk.writeUInt32BE(chunk.length, 4);
  return chunk;
}

async function icns() {
  const chunks = [];
  for (const [type, size] of Object.entries(ICNS_SIZES)) {
    chunks.push(icnsChunk(type, await draw(size, { margin: MACOS_MARGIN })));
  }
  return icnsChunk('icns', Buffer.concat(chunks));
}

writeFileSync(join(folder, 'icon.png'), await draw(256));
writeFileSync(join(folder, 'icon.ico'), await ico());
writeFileSync(join(folder, 'icon.icns'), await icns());
writeFileSync(join(folder, 'tray', 'idle.png'), await draw(TRAY_SIZE));
for (const state of ['working', 'paused']) {
  writeFileSync(join(folder, 'tray', `${state}.png`), await draw(TRAY_SIZE, { state }));
}
for (const count of [...'123456789', '9+']) {
  const name = `waiting-${count === '9+' ? 'many' : count}.png`;
  writeFileSync(join(folder, 'tray', name), await draw(TRAY_SIZE, { state: 'waiting', count }));
}
await browser.close();
