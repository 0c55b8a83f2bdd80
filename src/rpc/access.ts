import { AccessError } from '../model/errors.js'
import { namespaceOf } from '../model/names.js'

/** Each includes those before it: a write can read, through a condition or an append. */
export const RIGHTS = ['read', 'write', 'admin'] as const
export type Right = (typeof RIGHTS)[number]

export const EVERYTHING = '*'

/** A scope is a table's name, `@` and a namespace's name, or `*`. */
export interface Grant {
  readonly right: Right
  readonly scope: string
}

/** What the caller on one connection may do. */
export class Access {
  static readonly ALL = new Access([{ right: 'admin', scope: EVERYTHING }], true)

  constructor(
    private readonly grants: readonly Grant[],
    /** Whether it may command a region server. */
    readonly isPeer = false,
  ) {}

  allows(right: Right, scope: string): boolean {
    if (this.isPeer) return true
    const wider = scope === EVERYTHING || scope.startsWith('@') ? scope : `@${namespaceOf(scope)}`
    return this.grants.some(
      (grant) =>
        (grant.scope === EVERYTHING || grant.scope === wider || grant.scope === scope) &&
        RIGHTS.indexOf(grant.right) >= RIGHTS.indexOf(right),
    )
  }

  /** Whether it has any right on the namespace, or on a table in it. */
  reaches(namespace: string): boolean {
    const isInside = ({ scope }: Grant): boolean =>
      !/^[@*]/.test(scope) && namespaceOf(scope) === namespace
    return this.allows('read', `@${namespace}`) || this.grants.some(isInside)
  }

  get isAdminOfAnything(): boolean {
    return this.grants.some(({ right }) => right === 'admin')
  }

  check(right: Right, scope: string): void {
    if (!this.allows(right, scope)) throw forbidden(`the right to ${right} ${scope}`)
  }
}

export function forbidden(what: string): AccessError {
  return new AccessError('FORBIDDEN', `This token lacks ${what}`)
}
