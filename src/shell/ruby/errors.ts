/** Both count from 1. */
export interface Position {
  readonly line: number
  readonly column: number
}

/** What was typed cannot be run. The interpreter adds the position as the error passes through. */
export class ScriptError extends Error {
  constructor(
    message: string,
    public position?: Position,
  ) {
    super(message)
  }
}

/** Unwinds the interpreter without being a failure, so `rescue` lets it pass. */
export class Jump extends Error {}

export class Exit extends Jump {
  /** Undefined leaves the status to the shell. */
  constructor(readonly status: number | undefined) {
    super('exit')
  }
}

export class Interrupt extends Jump {
  constructor() {
    super('Interrupted')
  }
}

export function unsupported(what: string): ScriptError {
  return new ScriptError(`${what} is not supported in this shell`)
}
