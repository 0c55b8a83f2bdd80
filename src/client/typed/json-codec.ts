import { show } from '../../model/check.js'
import { InputError, invalid, toError } from '../../model/errors.js'
import type { Issue, StandardSchema, Verdict } from './t.js'
import type { ValueCodec } from './value-codecs.js'

const MAX_ISSUES_SHOWN = 3

/** Stays synchronous unless the validator does not. */
function validate<T>(
  validator: StandardSchema,
  value: unknown,
  use: (verdict: Verdict<unknown>) => T | Promise<T>,
): T | Promise<T> {
  const verdict = validator['~standard'].validate(value)
  return verdict instanceof Promise ? verdict.then(use) : use(verdict)
}

function describe(issues: readonly Issue[]): string {
  const lines = issues.slice(0, MAX_ISSUES_SHOWN).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.')
    return place ? `${place}: ${message}` : message
  })
  // Validators quote the value, which may hold control codes.
  return lines.join('; ').replace(/\p{Cc}/gu, ' ')
}

function stringify(what: string, value: unknown): string {
  let text: string | undefined
  try {
    text = JSON.stringify(value)
  } catch (error) {
    throw invalid(`${what} cannot be written as JSON: ${toError(error).message}`)
  }
  if (text === undefined) throw invalid(`${what} must be a JSON value, not ${show(value)}`)
  return text
}

/** The validator's output is stored, and only if it is certain to be read back as it is. */
function encodeValid(
  validator: StandardSchema,
  what: string,
  value: unknown,
): string | Promise<string> {
  return validate(validator, value, (verdict) => {
    if (verdict.issues) {
      const message = `${what} is not valid: ${describe(verdict.issues)}`
      throw new InputError('INVALID_ARGUMENT', message, { cause: verdict.issues })
    }
    const text = stringify(what, verdict.value)
    return validate(validator, JSON.parse(text), (again) => {
      if (!again.issues && stringify(what, again.value) === text) return text
      const outcome = again.issues ? `refuses it (${describe(again.issues)})` : 'changes it again'
      throw invalid(`${what} could not be read back: given its JSON, the validator ${outcome}`)
    })
  })
}

function outputOf(verdict: Verdict<unknown>): unknown {
  if (verdict.issues) throw new Error(describe(verdict.issues))
  return verdict.value
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new Error(`${show(text)} is not JSON`)
  }
}

export function jsonCodec(validator: StandardSchema | undefined): ValueCodec {
  return {
    storedName: 'json',
    width: undefined,
    order: undefined,
    encode: validator ? (what, value) => encodeValid(validator, what, value) : stringify,
    decode(slab, start, end) {
      const value = parse(slab.bytes.toString('utf8', start, end))
      return validator ? validate(validator, value, outputOf) : value
    },
  }
}
