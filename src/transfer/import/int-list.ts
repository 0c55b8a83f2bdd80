/** Millions of integers in an array of JavaScript's would keep the garbage collector busy. */
export class IntList {
  length = 0
  private items = new Int32Array(64)

  push(item: number): void {
    if (this.length === this.items.length) {
      const grown = new Int32Array(2 * this.length)
      grown.set(this.items)
      this.items = grown
    }
    this.items[this.length++] = item
  }

  /** A view, until the next push. */
  get view(): Int32Array {
    return this.items.subarray(0, this.length)
  }
}
