import { isIP } from 'node:net'
import { dirname, resolve } from 'node:path'
import { closest, distance } from 'fastest-levenshtein'
import { parseHosts } from '../coordination/zookeeper-hosts.js'
import { checkBoolean, checkInteger, checkString, show } from '../model/check.js'
import { invalid, toError } from '../model/errors.js'
import { checkCredential } from '../rpc/gate.js'
import { checkSettings } from '../server/settings.js'
import { readConfigFile } from './config-file.js'
import {
  flagOf,
  type Role,
  type Setting,
  type SettingName,
  SETTINGS,
  settingsOf,
  variableOf,
} from './setting-table.js'

const MIN_SECRET_LENGTH = 16
const SWITCHES = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
])

type ValueOf<Kind> = Kind extends 'integer' ? number : Kind extends 'switch' ? boolean : string

export interface Given<Value> {
  readonly value: Value
  /** The setting as the user wrote it, and where. */
  readonly origin: string
}

export type GivenSettings = {
  readonly [Name in SettingName]?: Given<ValueOf<(typeof SETTINGS)[Name]['kind']>>
}

interface Source {
  readonly folder: string
  valueOf(name: string): unknown
  originOf(name: string): string
}

export function checkSecret(origin: string, value: unknown): string {
  return checkCredential(origin, value, MIN_SECRET_LENGTH)
}

/** A mistyped URL must not become a folder. */
export function checkFolderPath(origin: string, path: string): string {
  const scheme = /^(?:[a-z][a-z\d+.-]*:\/\/|(?:hdfs|s3[an]?|file|memory):|:memory:)/i.exec(
    path,
  )?.[0]
  if (scheme === undefined) return path
  throw invalid(`${origin} must be the path of a folder: ${scheme} is not supported`)
}

function checkAddress(name: string, origin: string, text: string): string {
  if (name === 'zookeeper') {
    try {
      parseHosts(text)
    } catch (error) {
      throw invalid(`${origin}: ${toError(error).message}`)
    }
  }
  if (name === 'host' && !isIP(text) && !/^[\w.-]+$/.test(text)) {
    throw invalid(`${origin} must be a host's name or address, with no port`)
  }
  if (name === 'advertise' && !(/^[^/@]+:[1-9]\d*$/.test(text) && URL.canParse(`ws://${text}`))) {
    throw invalid(`${origin} must be host:port`)
  }
  return text
}

function checkValue(name: string, { kind, range }: Setting, source: Source): unknown {
  const origin = source.originOf(name)
  const value = source.valueOf(name)
  if (value === null) throw invalid(`${origin} must not be null: leave it out for the default`)
  if (kind === 'secret') return checkSecret(origin, value)
  if (kind === 'switch') return checkBoolean(origin, SWITCHES.get(value as string) ?? value)
  if (kind === 'integer') {
    const number = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value
    if (range) return checkInteger(origin, number, ...range)
    try {
      checkSettings({ [name]: number })
    } catch (error) {
      throw invalid(origin + toError(error).message.slice(name.length))
    }
    return number
  }
  const text = checkString(origin, value)
  if (text === '') throw invalid(`${origin} must not be empty`)
  if (kind === 'text') return checkAddress(name, origin, text)
  if (text.startsWith('~/')) throw invalid(`${origin} starts with ~, which only a shell expands`)
  return resolve(source.folder, kind === 'folder' ? checkFolderPath(origin, text) : text)
}

async function configSource(role: Role, path: string): Promise<Source> {
  const config = await readConfigFile(path)
  const names: string[] = settingsOf(role).map(([name]) => name)
  const unknown = Object.keys(config).find((key) => !names.includes(key))
  if (unknown !== undefined) {
    const nearest = closest(unknown, names)
    const hint = distance(unknown, nearest) <= 4 ? ` Did you mean '${nearest}'?` : ''
    throw invalid(`${show(unknown)} in ${path} is not a setting of windrow ${role}.${hint}`)
  }
  return {
    folder: dirname(resolve(path)),
    valueOf: (name) => config[name],
    originOf: (name) => `${name} in ${path}`,
  }
}

/** Takes each setting from the first to have it: the flags, the environment, the config file. */
export async function readSettings(
  role: Role,
  flags: Record<string, unknown>,
  environment: NodeJS.ProcessEnv,
): Promise<GivenSettings> {
  if (flags['secret'] !== undefined) {
    throw invalid(
      "Other users can read a command's flags, so the secret is not one. Use --secret-file, WINDROW_SECRET or the config file.",
    )
  }
  const sources: Source[] = [
    { folder: '.', valueOf: (name) => flags[name], originOf: flagOf },
    { folder: '.', valueOf: (name) => environment[variableOf(name)], originOf: variableOf },
  ]
  const configPath = (flags['config'] as string | undefined) ?? environment['WINDROW_CONFIG']
  if (configPath !== undefined) sources.push(await configSource(role, configPath))

  const given: Partial<Record<SettingName, Given<unknown>>> = {}
  for (const source of sources) {
    // The secret and its file are one setting in two forms.
    const hasSecret = given.secret !== undefined || given.secretFile !== undefined
    for (const [name, setting] of settingsOf(role)) {
      if (source.valueOf(name) === undefined) continue
      const value = checkValue(name, setting, source)
      if (hasSecret && (name === 'secret' || name === 'secretFile')) continue
      given[name] ??= { value, origin: source.originOf(name) }
    }
  }
  if (given.secret && given.secretFile) {
    throw invalid(`Give ${given.secret.origin} or ${given.secretFile.origin}, not both`)
  }
  return given as GivenSettings
}

/** Unlike a config file, the environment is shared with others, so these are not errors. */
export function unknownVariables(environment: NodeJS.ProcessEnv): string[] {
  const known = [...Object.keys(SETTINGS), 'config', 'token', 'history'].map(variableOf)
  return Object.keys(environment).filter(
    (name) => name.startsWith('WINDROW_') && !known.includes(name),
  )
}

export function required<Value>(name: SettingName, given: Given<Value> | undefined): Value {
  if (given) return given.value
  throw invalid(`Give ${flagOf(name)}, or ${variableOf(name)}, or ${name} in a config file`)
}
