import { defineTable, t } from 'windrow'
import { z } from 'zod'

const line = z.string().trim().min(1).max(200)

const Address = z.object({ street: line, city: line, country: line })
const Activity = z.object({ verb: z.enum(['viewed', 'liked', 'ordered']), item: line })

/** A customer's addresses are the versions of one cell, and the newest is where parcels go. */
export const customers = defineTable('customers', {
  key: [t.string],
  families: { shipping: t.family({ address: t.json(Address) }, { versions: 'all' }) },
})

/** A site's pages lie together, and its subdomains right after them. */
export const pages = defineTable('page_views', {
  key: [t.reversedHost, t.string],
  families: { stats: t.family({ views: t.counter }, { versions: 1 }) },
})

/** By customer, newest first. The id keeps apart what happens in one millisecond. */
export const activity = defineTable('activity', {
  key: [t.string, t.date.desc(), t.string],
  ttl: { days: 30 },
  families: { feed: { entry: t.json(Activity) } },
})
