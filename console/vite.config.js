import { defineConfig } from 'vite';

export default defineConfig({
  base: '/console/',
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The Content-Security-Policy allows no `data:` address.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    // Libraries mark their modules "use client" for server rendering, which is not used here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/admin': `http://127.0.0.1:${process.env.PORT ?? 3000}` } },
});
