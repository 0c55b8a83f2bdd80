export function within<T>(limitMs: number, what: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, limitMs, new Error(`${what} took over ${limitMs / 1000} s`))
    void work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
