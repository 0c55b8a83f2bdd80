import { yieldToEventLoop } from '../model/environment.js'

/** A unit is about one cached get, so this is a millisecond or two. */
const UNITS_PER_TURN = 1024

/**
 * A loop that awaits calls which are answered at once would never let the event loop turn, and would
 * starve the user's server and our own background work. Now and then, this holds an answer back.
 */
export class Pacer {
  private units = 0
  private turn: Promise<void> | undefined = undefined

  after<T>(units: number, answer: T | Promise<T>): T | Promise<T> {
    if ((this.units += units) < UNITS_PER_TURN || answer instanceof Promise) return answer
    this.turn ??= yieldToEventLoop().then(() => {
      this.units = 0
      this.turn = undefined
    })
    return this.turn.then(() => answer)
  }
}
