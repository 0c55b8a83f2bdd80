import type { Catalog } from '../catalog/catalog.js'
import type { NamespaceDescriptor } from '../model/descriptors.js'
import { invalid, StateError } from '../model/errors.js'
import {
  checkNamespaceName,
  DEFAULT_NAMESPACE,
  namespaceOf,
  SYSTEM_NAMESPACE,
} from '../model/names.js'
import { type AttributeChanges, changeAttributes } from '../model/table-options.js'

export function namespaceNamed(
  namespaces: readonly NamespaceDescriptor[],
  name: string,
): NamespaceDescriptor {
  checkNamespaceName(name)
  const namespace = namespaces.find((candidate) => candidate.name === name)
  if (!namespace) throw new StateError('NAMESPACE_NOT_FOUND', `Namespace ${name} does not exist`)
  return namespace
}

export async function createNamespace(
  catalog: Catalog,
  name: string,
  changes: AttributeChanges,
): Promise<void> {
  const { namespaces } = catalog.contents
  checkNamespaceName(name)
  if (namespaces.some((namespace) => namespace.name === name)) {
    throw new StateError('NAMESPACE_EXISTS', `Namespace ${name} already exists`)
  }
  await catalog.commit({
    namespaces: [...namespaces, { name, attributes: changeAttributes('attributes', changes, {}) }],
  })
}

export async function alterNamespace(
  catalog: Catalog,
  name: string,
  changes: AttributeChanges,
): Promise<void> {
  const current = namespaceNamed(catalog.contents.namespaces, name)
  const altered = { name, attributes: changeAttributes('attributes', changes, current.attributes) }
  await catalog.commit({
    namespaces: catalog.contents.namespaces.map((each) => (each === current ? altered : each)),
  })
}

export async function dropNamespace(catalog: Catalog, name: string): Promise<void> {
  const current = namespaceNamed(catalog.contents.namespaces, name)
  if (name === DEFAULT_NAMESPACE || name === SYSTEM_NAMESPACE)
    throw invalid(`Reserved namespace ${name} cannot be removed`)
  const count = catalog.contents.tables.filter(
    ({ table }) => namespaceOf(table.name) === name,
  ).length
  if (count > 0) {
    throw new StateError(
      'NAMESPACE_NOT_EMPTY',
      `Only empty namespaces can be removed. Namespace ${name} has ${count} tables`,
    )
  }
  await catalog.commit({
    namespaces: catalog.contents.namespaces.filter((each) => each !== current),
  })
}
