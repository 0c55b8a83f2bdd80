import { z } from 'zod'
import { defineTable, t } from '../../src/index.js'

export const Event = z.object({ kind: z.enum(['like', 'post']), score: z.number().default(0) })

export const pages = defineTable('pages', {
  key: [t.reversedHost, t.string],
  families: {
    meta: { title: t.string, fetched: t.date, hits: t.counter, rank: t.number, icon: t.bytes },
    anchor: t.map(t.string, { versions: 'all' }),
  },
})

export const events = defineTable('events', {
  key: [t.string, t.date.desc()],
  ttl: { days: 30 },
  splits: [['m']],
  families: {
    e: { body: t.json(Event) },
    seen: t.map(t.counter, { qualifier: t.int.desc() }),
  },
})
