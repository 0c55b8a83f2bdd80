// Runs many fault schedules. `SEEDS=17` replays one, and `SEEDS=1-50000` searches further.
import { seeds } from '../support/seeds.js'
import { randomSchedule } from './schedule.js'
import { investigate } from './simulate.js'

const all = seeds(2000)
const startMs = performance.now()
let failureCount = 0
for (const [i, seed] of all.entries()) {
  const problem = await investigate(seed, randomSchedule)
  if (problem) {
    failureCount++
    console.log(`SEEDS=${seed} ${problem}`)
  }
  const count = i + 1
  if (count % 250 !== 0 && count < all.length) continue
  const eachMs = Math.round((performance.now() - startMs) / count)
  console.log(`${count} of ${all.length} schedules, ${eachMs} ms each, ${failureCount} failed`)
}
process.exitCode = failureCount > 0 ? 1 : 0
