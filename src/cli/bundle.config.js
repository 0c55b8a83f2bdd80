/*
 * Node takes about a millisecond to load each module, which would be half of the shell's start-up,
 * so the bin is bundled. Each import() still loads on first use. Like the sources, every chunk lies
 * two folders below the package, which paths relative to import.meta.url rely on.
 */
export default {
  input: 'src/cli/main.ts',
  platform: 'node',
  external: /^[^./](?!.*\.ts$)/,
  output: { dir: 'dist', entryFileNames: 'cli/main.js', chunkFileNames: 'bin/[name].js' },
  logLevel: 'warn',
}
