import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findJava, resolveJars } from './java.js'

export interface Installation {
  /** The `java` command. */
  java: string
  classPath: string
}

const POM = fileURLToPath(new URL('pom.xml', import.meta.url))
const DEBIAN_JAR = '/usr/share/java/zookeeper.jar'
const DEBIAN_LOGGER = '/usr/share/java/slf4j-simple.jar'
const OLDEST_JAVA = 8

let found: Promise<Installation> | undefined

/** Finds Java, and ZooKeeper: Debian's package, or else Maven Central's, fetched once. */
export function installZooKeeper(): Promise<Installation> {
  found ??= findJava(OLDEST_JAVA).then(async (java) => ({
    java,
    classPath: existsSync(DEBIAN_JAR)
      ? DEBIAN_LOGGER + delimiter + DEBIAN_JAR
      : join(await resolveJars(POM, 'zookeeper'), '*'),
  }))
  return found
}
