import { asText } from '../options.js'
import type { Printer } from '../output/printer.js'
import { ScriptError } from '../ruby/errors.js'
import type { Value } from '../ruby/values.js'
import { didYouMean } from '../suggest.js'
import { explainAbsence } from './absent.js'
import type { Command } from './command.js'
import { TABLE_HELP } from './general.js'
import { COMMANDS, GROUPS } from './registry.js'

const INTRODUCTION = `Type help 'scan' for one command, or help 'dml' for a group. Leave with exit or Ctrl-D.

Input is Ruby. Quote names, put commas between arguments, and give options as {KEY => value}.
Write binary keys in double quotes, as in "key\\x00\\xFF". To begin:

  create 'people', 'info'
  put 'people', 'ann', 'info:city', 'Oslo'
  get 'people', 'ann'
  scan 'people', {LIMIT => 10}`

function wrapped(text: string, indent = ''): string {
  return text.replace(/(.{1,88})(?: |$)/g, `${indent}$1\n`).trimEnd()
}

function helpFor({ name, usage, summary, options, examples }: Command): string {
  if (name === 'table_help') return TABLE_HELP
  return [
    `Usage: ${name} ${usage}`.trim(),
    wrapped(summary),
    ...(options ? [`Options:\n${wrapped([...new Set(options)].join(', '), '  ')}`] : []),
    `Examples:\n${examples.map((example) => `  ${example}`).join('\n')}`,
  ].join('\n\n')
}

function overview(): string {
  const groups = [...GROUPS].map(([group, commands]) => {
    const names = commands.map(({ name }) => name).sort()
    return `${group}:\n${wrapped(names.join(', '), '  ')}`
  })
  return `${groups.join('\n')}\n\n${INTRODUCTION}`
}

function helpText(topic: string): string {
  if (topic === 'help') return overview()
  if (topic === 'exit' || topic === 'quit') return 'Usage: exit [STATUS]\n\nLeaves the shell.'
  const command = COMMANDS.get(topic)
  const commands = command ? [command] : GROUPS.get(topic)
  if (commands) return commands.map(helpFor).join('\n\n\n')
  const hint = didYouMean(topic, [...COMMANDS.keys(), ...GROUPS.keys()])
  throw new ScriptError(explainAbsence(topic) ?? `There is no command or group ${topic}.${hint}`)
}

export function printHelp(out: Printer, topic: Value | undefined): null {
  out.result(helpText(asText('A topic', topic ?? 'help')))
  return null
}
