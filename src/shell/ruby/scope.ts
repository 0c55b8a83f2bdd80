import type { Block, Value } from './values.js'

/** The local variables of the top level, of a method or of a block, which also sees its parent's. */
export class Scope {
  readonly variables = new Map<string, Value>()

  constructor(
    readonly parent?: Scope,
    /** What `yield` calls. */
    readonly block: Block | undefined = parent?.block,
  ) {}

  /** The scope of the method, or the top level, that this one is written in. */
  get outermost(): Scope {
    return this.parent?.outermost ?? this
  }

  get(name: string): Value {
    return this.holder(name)?.variables.get(name) ?? null
  }

  set(name: string, value: Value): void {
    const { variables } = this.holder(name) ?? this
    variables.set(name, value)
  }

  private holder(name: string): Scope | undefined {
    return this.variables.has(name) ? this : this.parent?.holder(name)
  }
}
