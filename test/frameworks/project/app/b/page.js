import { visit } from '../../visit.js'

export const dynamic = 'force-dynamic'

export default async function Page() {
  return `report:${encodeURIComponent(JSON.stringify(await visit()))}:`
}
