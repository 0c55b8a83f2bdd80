import type { Context } from 'hono'
import { HTTPException } from 'hono/http-exception'
import { InputError, UnavailableError } from 'windrow'
import { z } from 'zod'

/* Reads requests, and turns failures into responses. */

const Paging = z.object({
  size: z.coerce.number().int().min(1).max(100).default(20),
  cursor: z.string().optional(),
})

/** The arguments of `page`. */
export function paging(c: Context): [size: number, cursor: string | undefined] {
  const { size, cursor } = Paging.parse(c.req.query())
  return [size, cursor]
}

/** It is only said to be a `T`: a table's validator, or the caller, has yet to check it. */
export async function body<T>(c: Context): Promise<T> {
  // A page of another site can post a form to us, but not JSON.
  if (!c.req.header('content-type')?.startsWith('application/json'))
    throw new HTTPException(415, { message: 'The content type must be application/json' })
  return c.req.json<T>().catch((error: unknown) => {
    if (!(error instanceof SyntaxError)) throw error
    throw new HTTPException(400, { message: 'The body is not JSON' })
  })
}

export function failure(error: Error, c: Context): Response {
  if (error instanceof HTTPException) return c.json({ error: error.message }, error.status)
  if (error instanceof z.ZodError) return c.json({ error: z.prettifyError(error) }, 400)
  if (error instanceof InputError) return c.json({ error: error.message }, 400)
  console.error(error)
  // After OUTCOME_UNKNOWN the write may have been applied, which the caller needs to know.
  if (error instanceof UnavailableError) return c.json({ error: error.code }, 503)
  return c.json({ error: 'Internal error' }, 500)
}
