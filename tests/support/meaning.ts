// The embedding model for tests, and a model hub on loopback that serves it.
import { test } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Account, MeaningDetails, MeaningForm, MeaningStage } from '../../ui/src/api/types.ts';
import { installOnce } from './install.ts';
import { repository, targetFolder } from './programs.ts';
import { expect, type Salver } from './salver.ts';
import type { Page } from './site.ts';

/** The paths of the model's files on a hub, one on each line. */
const pins = join(repository, 'tests', 'fixtures', 'embedding-model.txt');
const paths = readFileSync(pins, 'utf8').trim().split(/\s+/);
const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);

export const [VOCABULARY, NETWORK] = paths as [string, string];

/** Downloads the model the first time. Salver itself never reaches the real hub in a test. */
export function modelFolder(): string {
  const folder = join(targetFolder(), 'embedding-model');
  test.setTimeout(Math.max(test.info().timeout, 600_000));
  const flags = ['--fail', '--location', '--silent', '--show-error', '--retry', '2', '--create-dirs', '--output'];
  installOnce(
    folder,
    pins,
    paths.map((path) => ['curl', ...flags, join(folder, nameOf(path)), `https://huggingface.co${path}`]),
  );
  return folder;
}

/** As on Hugging Face, the large file is behind a redirect. */
export function hubPages(): Record<string, Page> {
  const read = (path: string) => readFileSync(join(modelFolder(), nameOf(path)));
  return {
    [VOCABULARY]: [200, {}, read(VOCABULARY)],
    [NETWORK]: [302, { location: '/large-files/1' }],
    '/large-files/1': [200, {}, read(NETWORK)],
  };
}

/** Adds to the settings of a host that has not started. */
export function configureMeaning(salver: Salver, keys: Record<string, string | number | boolean>): void {
  const lines = Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  const before = readFileSync(salver.settingsFile, 'utf8').replace(/^port = 0\n/, '');
  salver.writeSettings(`${before}\n[vault.meaning]\n${lines.join('')}`);
}

export async function meaningDetails(salver: Salver): Promise<MeaningDetails | undefined> {
  return (await salver.api<Account<MeaningForm, MeaningDetails>[]>('GET', '/connections/meaning'))[0]?.details;
}

export async function reachesStage(salver: Salver, stage: Partial<MeaningStage>, timeout = 240_000): Promise<void> {
  await expect.poll(async () => (await meaningDetails(salver))?.stage, { timeout }).toMatchObject(stage);
}

export const PEOPLE = {
  'People/Ann.md': '# Ann\n\nShe thinks the retainer is too expensive, and wants a discount.\n',
  'People/Bob.md': '---\ntags: [client]\n---\nHe broke his leg skiing, and is in hospital until March.\n',
  'People/Cleo.md': 'She is moving to Lisbon with her family in the spring.\n',
  'Suppliers/Dev.md': 'He runs a bakery, and asked about our sourdough.\n',
};
