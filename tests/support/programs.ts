// Where the built programs, and the others that tests run, are found.
import { join } from 'node:path';
import { targetFolder } from '../../scripts/lib/cargo.js';
import { executable } from '../../scripts/lib/run.js';

export { findOnPath, repository } from '../../scripts/lib/run.js';
export { targetFolder };

/** One of this workspace's programs, from the debug build or from the folder that SALVER_BIN_DIR names. */
export function built(name: string): string {
  return join(process.env.SALVER_BIN_DIR ?? join(targetFolder(), 'debug'), executable(name));
}
