import { invalid, type InputError } from '../model/errors.js'

export interface Endpoint {
  host: string
  port: number
}

const DEFAULT_PORT = 2181
const DEFAULT_PATH = '/windrow'
const ENDPOINT = /^(?:(?<name>[\w.-]+)|\[(?<ipv6>[\da-f:.]+)\])(?::(?<port>\d+))?$/i
const PATH = /^(?!\/zookeeper(\/|$))(\/(?!\.\.?(\/|$))[^/,\s\p{C}\u{fff0}-\u{10ffff}]+)+$/u

/** Reads `host:port,host:port[/path]`, which is ZooKeeper's own notation. */
export function parseHosts(hosts: string): { endpoints: Endpoint[]; path: string } {
  const malformed = (why: string): InputError =>
    invalid(`ZooKeeper's hosts must be like host:2181,other:2181/optional/path, but ${why}`)
  if (hosts.includes('://')) throw malformed('this is a URL')

  const [list = '', ...names] = hosts.trim().replace(/\/$/, '').split('/')
  const endpoints = list.split(',').map((item) => {
    const parts = ENDPOINT.exec(item.trim())?.groups
    const host = parts?.name ?? parts?.ipv6
    const port = Number(parts?.port ?? DEFAULT_PORT)
    // A bare number is a port whose host was forgotten.
    if (!host || /^\d+$/.test(host) || port < 1 || port > 65_535) {
      throw malformed(`${JSON.stringify(item)} is not a host and port`)
    }
    return { host, port }
  })
  const path = names.length > 0 ? `/${names.join('/')}` : DEFAULT_PATH
  if (!PATH.test(path)) throw malformed(`${JSON.stringify(path)} cannot be the path`)
  return { endpoints, path }
}
