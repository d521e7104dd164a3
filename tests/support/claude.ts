// Claude Desktop's config, in a test's scratch user folder.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StdioEntry } from '../../ui/src/api/types.ts';
import { connectTo } from './mcp.ts';
import type { Salver } from './salver.ts';

/** A config in use, with keys out of order, a blank line and a number that a rewrite would respell. */
export const USED_CONFIG = `{
    "zoom": 1.50,

    "mcpServers": {
        "notes": { "command": "npx", "args": ["-y", "笔记"], "env": { "KEY": "their-key" } }
    },
    "globalShortcut": ""
}
`;

export class Claude {
  readonly folder: string;
  readonly file: string;

  constructor(salver: Salver) {
    const configs = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
    this.folder = join(salver.userHome, configs, 'Claude');
    this.file = join(this.folder, 'claude_desktop_config.json');
  }

  write(content: string | Buffer): this {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(this.file, content);
    return this;
  }

  get text(): string {
    return readFileSync(this.file, 'utf8');
  }

  get entry(): StdioEntry {
    return (JSON.parse(this.text.replace('\ufeff', '')) as { mcpServers: { salver: StdioEntry } }).mcpServers.salver;
  }

  /** Launches the entry as the app does, and lists its tools. */
  async toolNames(): Promise<string[]> {
    const connection = await connectTo(this.entry);
    return connection.toolNames().finally(() => connection.close());
  }
}
