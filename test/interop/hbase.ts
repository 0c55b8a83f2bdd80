// Real Apache HBase, for tests to import and for people to run. See README.md.
import { pathToFileURL } from 'node:url'
import { launchJvm, type JavaOptions } from './harness/jvm.js'
import { HFILE_MAIN, SHELL_MAIN } from './harness/programs.js'
import { clientSettings, startHBase } from './harness/server.js'

export { launchJvm, type JavaOptions, type Jvm, type Settings } from './harness/jvm.js'
export { runHFileTool, runJava, runShell, startJava } from './harness/programs.js'
export { SHELL_MAIN, type Conversation, type Outcome } from './harness/programs.js'
export { startHBase, type HBase, type OwnedHBase } from './harness/server.js'
export { sharedHBase } from './harness/shared-server.js'

const USAGE = `Usage: npx tsx test/interop/hbase.ts COMMAND

  start               run a server until Ctrl-C
  shell [ARGS]        hbase shell, on a server of its own
  hfile ARGS          hbase hfile, such as: hfile -p -f FILE
  java MAIN [ARGS]    a class, or a .java file of test/interop/java

With HBASE_ZOOKEEPER_PORT set, shell and java use the server that start printed it for.`

async function runCommand([command, ...args]: string[]): Promise<number> {
  const server = runningServer()
  const [main, ...mainArgs] = args
  if (command === 'start') return serve()
  if (command === 'hfile') return runInTerminal(HFILE_MAIN, args, {})
  if (command === 'java' && main) return runInTerminal(main, mainArgs, { server })
  if (command === 'shell') {
    const own = server ? undefined : await startHBase()
    return runInTerminal(SHELL_MAIN, args, { server: server ?? own }).finally(() => own?.stop())
  }
  console.error(USAGE)
  return 2
}

function runningServer(): JavaOptions['server'] {
  const port = process.env.HBASE_ZOOKEEPER_PORT
  return port ? { settings: clientSettings(Number(port)) } : undefined
}

async function serve(): Promise<number> {
  const server = await startHBase()
  console.log(`HBase is running as process ${server.pid}, with its data in ${server.rootFolder}`)
  console.log(`export HBASE_ZOOKEEPER_PORT=${server.zookeeperPort}`)
  return 0
}

async function runInTerminal(main: string, args: string[], options: JavaOptions): Promise<number> {
  const jvm = await launchJvm(main, args, options, 'inherit')
  return (await jvm.ended) ?? 1
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? '').href) {
  process.exitCode = await runCommand(process.argv.slice(2)).catch((error: Error) => {
    console.error(error.message)
    return 1
  })
}
