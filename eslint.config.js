import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

export default defineConfig(
  { ignores: ['ui/dist', 'target', 'src-tauri', 'test-results', 'playwright-report', 'ui/src/api/types.ts'] },
  js.configs.recommended,
  ts.configs.strict,
  svelte.configs.recommended,
  { files: ['ui/**'], languageOptions: { globals: globals.browser } },
  { ignores: ['ui/src/**'], languageOptions: { globals: globals.node } },
  { files: ['**/*.svelte', '**/*.svelte.ts'], languageOptions: { parserOptions: { parser: ts.parser } } },
  // Playwright reads a fixture's needs from its first parameter, which must be a pattern even when it is empty.
  { files: ['tests/**'], rules: { 'no-empty-pattern': 'off' } },
);
