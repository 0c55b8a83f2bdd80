import { visit } from '../../visit.js'

export async function GET() {
  return Response.json(await visit())
}
