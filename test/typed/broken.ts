// The one error that types.test.ts wants to hear of, as proof that the compiler looked.
import type { TypedTable } from '../../src/index.js'
import type { pages } from './schemas.js'

declare const site: TypedTable<typeof pages>
// @ts-expect-error -- nothing is wrong with this call
await site.get(['example.org', '/'])
