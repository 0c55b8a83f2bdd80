export default {
  serverExternalPackages: ['windrow'],
  output: 'standalone',
  // As on a large machine, several processes load the routes during the build.
  experimental: { cpus: 3 },
}
