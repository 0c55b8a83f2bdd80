import type { NamespaceDescriptor } from '../../model/descriptors.js'
import { StateError } from '../../model/errors.js'
import { namespaceOf } from '../../model/names.js'
import type { AttributeChanges } from '../../model/table-options.js'
import { asHash } from '../options.js'
import { fromText } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { attributePairs } from '../schema/attributes.js'
import { showDescription } from '../schema/describe.js'
import type { Call } from './call.js'
import type { Command } from './command.js'

async function existingNamespace(call: Call): Promise<NamespaceDescriptor> {
  const wanted = call.namespace()
  const found = (await call.db.listNamespaces(call.abortable)).find(({ name }) => name === wanted)
  if (!found) throw new StateError('NAMESPACE_NOT_FOUND', `Unknown namespace ${wanted}!`)
  return found
}

function propertyHashes({ args }: Call): AttributeChanges[] {
  return args.rest().map((value) => Object.fromEntries(attributePairs(asHash('PROPERTIES', value))))
}

function changesIn({ METHOD: method, ...properties }: AttributeChanges): AttributeChanges {
  if (method === 'set') return properties
  if (method === 'unset' && properties['NAME']) return { [properties['NAME']]: null }
  throw new ScriptError("Give METHOD => 'set' with properties, or METHOD => 'unset' with NAME")
}

export const NAMESPACE_COMMANDS: Command[] = [
  {
    name: 'create_namespace',
    usage: 'NAMESPACE, [PROPERTIES...]',
    summary: "Creates a namespace, whose tables are then named 'namespace:table'.",
    examples: ["create_namespace 'shop'", "create_namespace 'blog', {'owner' => 'ann'}"],
    run: (call) =>
      call.db.createNamespace(
        call.namespace(),
        Object.assign({}, ...propertyHashes(call)),
        call.abortable,
      ),
  },
  {
    name: 'alter_namespace',
    usage: 'NAMESPACE, PROPERTIES...',
    summary: 'Sets or removes properties of a namespace. They are notes, with no effect.',
    examples: [
      "alter_namespace 'shop', {METHOD => 'set', 'owner' => 'ann'}",
      "alter_namespace 'shop', {METHOD => 'unset', NAME => 'owner'}",
    ],
    options: ['METHOD', 'NAME'],
    run: (call) =>
      call.db.alterNamespace(
        call.namespace(),
        Object.assign({}, ...propertyHashes(call).map(changesIn)),
        call.abortable,
      ),
  },
  {
    name: 'describe_namespace',
    usage: 'NAMESPACE',
    summary: 'Shows the properties of a namespace.',
    examples: ["describe_namespace 'shop'"],
    async run(call) {
      const namespace = await existingNamespace(call)
      const { name, attributes } = namespace
      const properties = Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1))
      call.out.line('DESCRIPTION')
      call.out.result(showDescription({ NAME: name, ...Object.fromEntries(properties) }), namespace)
      call.rowCount = 1
      if (call.dialect.printsLikeHBase2) call.out.line('Quota is disabled')
    },
  },
  {
    name: 'list_namespace',
    usage: '[PATTERN]',
    summary: 'Lists the namespaces, or those whose whole names match a regular expression.',
    examples: ['list_namespace', "list_namespace 'sh.*'"],
    async run(call) {
      const matches = await call.pattern()
      const names = (await call.db.listNamespaces(call.abortable)).map(({ name }) => name)
      call.list('NAMESPACE', names.filter(matches).sort())
    },
  },
  {
    name: 'list_namespace_tables',
    usage: 'NAMESPACE',
    summary: 'Lists and returns the tables of a namespace.',
    examples: ["list_namespace_tables 'shop'"],
    async run(call) {
      const { name } = await existingNamespace(call)
      const tables = (await call.db.listTables(call.abortable))
        .filter((table) => namespaceOf(table) === name)
        .map((table) => table.slice(table.indexOf(':') + 1))
      call.list('TABLE', tables)
      return tables.map(fromText)
    },
  },
  {
    name: 'drop_namespace',
    usage: 'NAMESPACE',
    summary: 'Removes a namespace that has no tables.',
    examples: ["drop_namespace 'shop'"],
    run: (call) => call.db.dropNamespace(call.namespace(), call.abortable),
  },
]
