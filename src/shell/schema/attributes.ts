import { asHash, asText, type Options, type Reader } from '../options.js'
import { ScriptError } from '../ruby/errors.js'
import type { RubyHash } from '../ruby/values.js'

/* HBase's settings that have no effect here are kept as attributes, under their own names. */

export type InertSettings = Readonly<Record<string, Reader<string | number | boolean>>>

export function attributePairs(hash: RubyHash, prefix = ''): [string, string | null][] {
  return hash
    .entries()
    .map(([key, value]) => [
      prefix + asText('A key', key),
      value === null ? null : asText('A value', value),
    ])
}

export function readAttributes(
  options: Options,
  inert: InertSettings,
  allKeys: readonly string[],
  configurationPrefix: string,
): Map<string, string | null> {
  const attributes = new Map<string, string | null>()
  for (const [key, prefix] of Object.entries({
    METADATA: '',
    CONFIGURATION: configurationPrefix,
  })) {
    const hash = options.get(key, asHash)
    for (const [name, value] of hash ? attributePairs(hash, prefix) : []) {
      // HBase would apply it, so keeping it as a note would mislead.
      if (allKeys.includes(name) && !Object.hasOwn(inert, name)) {
        throw new ScriptError(`Give ${name} as an option of its own, not in ${key}`)
      }
      attributes.set(name, value)
    }
  }
  for (const [key, read] of Object.entries(inert)) {
    if (options.has(key)) attributes.set(key, String(options.get(key, read)))
  }
  return attributes
}
