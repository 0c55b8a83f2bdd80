// tsx names each closure as it is made, which a simulation feels.
export default {
  input: 'test/simulation/main.ts',
  platform: 'node',
  external: /^[^./](?!.*\.ts$)/,
  output: { dir: '.cache/simulation' },
  logLevel: 'warn',
}
