import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [svelte()],
  build: {
    target: ['chrome111', 'safari16.4'],
    // A debug host serves dist/ from disk. Set SALVER_KEEP_DIST to rebuild without breaking the pages that are open.
    emptyOutDir: !process.env.SALVER_KEEP_DIST,
  },
});
