/** As in package.json, which a bundler may leave behind. */
export const VERSION = '0.1.0'
