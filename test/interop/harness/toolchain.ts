import { fileURLToPath } from 'node:url'
import { findJava, resolveJars } from '../../../scripts/zookeeper/java.js'

export interface Toolchain {
  /** The `java` command. */
  java: string
  /** The folder that holds HBase's jars. */
  jars: string
}

const POM = fileURLToPath(new URL('../pom.xml', import.meta.url))
const OLDEST_JAVA = 17

let found: Promise<Toolchain> | undefined

/** Finds Java and HBase's jars. Maven runs only when pom.xml has changed. */
export function toolchain(): Promise<Toolchain> {
  found ??= findJava(OLDEST_JAVA).then(async (java) => ({
    java,
    jars: await resolveJars(POM, 'hbase'),
  }))
  return found
}
