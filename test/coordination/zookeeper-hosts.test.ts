import { expect, it } from 'vitest'
import { parseHosts } from '../../src/coordination/zookeeper-hosts.js'
import { InputError } from '../../src/model/errors.js'

it('reads hosts, ports and a path as ZooKeeper writes them', () => {
  expect(parseHosts(' zk-1.example:2182, zk_2,[::1]:7/apps/w/ ')).toEqual({
    endpoints: [
      { host: 'zk-1.example', port: 2182 },
      { host: 'zk_2', port: 2181 },
      { host: '::1', port: 7 },
    ],
    path: '/apps/w',
  })
  expect(parseHosts('a:1').path).toBe('/windrow')
  expect(parseHosts('a:1/').path).toBe('/windrow')
})

it.each([
  ['', '"" is not a host'],
  ['2181', '"2181" is not a host'],
  ['a:1,,b:2', '"" is not a host'],
  ['a:0', '"a:0"'],
  ['a:65536', '"a:65536"'],
  ['a:x', '"a:x"'],
  ['a:1 b:2', '"a:1 b:2"'],
  ['zk://a:1', 'URL'],
  ['a:1/x,b:2/x', 'cannot be the path'],
  ['a:1/x//y', 'cannot be the path'],
  ['a:1/x/..', 'cannot be the path'],
  ['a:1/zookeeper', 'cannot be the path'],
])('refuses %j', (hosts, cause) => {
  expect(() => parseHosts(hosts)).toThrow(InputError)
  expect(() => parseHosts(hosts)).toThrow(cause)
})
