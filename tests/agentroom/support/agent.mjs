// Stands in for a vendor CLI: one long-lived process with file tools, a shell and an MCP sidecar.
import { execFileSync, spawn } from 'node:child_process'
import fs from 'node:fs'
import { createInterface } from 'node:readline'
import { obey } from './puppet.mjs'

/** @import { Readable, Writable } from 'node:stream' */

/** @type {Record<string, (path: string, text: string) => void>} */
const styles = {
  truncate: (path, text) => fs.writeFileSync(path, text),
  append: (path, text) => fs.appendFileSync(path, text),
  rename(path, text) {
    const temporary = `${path}.tmp.${process.pid}`
    fs.writeFileSync(temporary, text, { flag: 'wx' })
    fs.renameSync(temporary, path)
  },
  claude(path, text) {
    const temporary = `${path}.tmp.${process.pid}.c0ffee`
    fs.writeFileSync(temporary, text, { flag: 'wx', flush: true })
    fs.renameSync(temporary, path)
  },
  overwrite(path, text) {
    const file = fs.openSync(path, 'r+')
    fs.ftruncateSync(file, fs.writeSync(file, text))
    fs.closeSync(file)
  },
  backup(path, text) {
    fs.renameSync(path, `${path}.bak`)
    fs.writeFileSync(path, text)
    fs.unlinkSync(`${path}.bak`)
  },
  unlink(path, text) {
    fs.unlinkSync(path)
    fs.writeFileSync(path, text)
  },
}

/** @type {import('node:child_process').ChildProcessByStdio<Writable, Readable, null>} */
let sidecar
/** @type {AsyncIterator<string>} */
let replies

/** @type {import('./puppet.mjs').Calls} */
const calls = {
  read: (path) => fs.readFileSync(path, 'utf8'),
  write: (path, text, style) => styles[style](path, text),
  size: (path) => String(fs.statSync(path).size),
  edit(path, old, replacement, style) {
    const text = calls.read(path)
    if (!text.includes(old)) throw new Error(`${JSON.stringify(old)} is not in ${JSON.stringify(text)}`)
    styles[style](
      path,
      text.replace(old, () => replacement),
    )
  },
  sh: (script, input) => execFileSync('bash', ['-ec', script], { input, encoding: 'utf8', maxBuffer: 1 << 28 }),
  async send(line, awaitsReply) {
    sidecar ??= spawn('agentroom', ['mcp'], { stdio: ['pipe', 'pipe', 'inherit'], env: { PATH: process.env.PATH } })
    replies ??= createInterface({ input: sidecar.stdout })[Symbol.asyncIterator]()
    sidecar.stdin.write(`${line}\n`)
    return awaitsReply ? (await replies.next()).value : ''
  },
  signalSidecar: (signal) => String(sidecar?.kill(signal)),
}

await obey(calls)
calls.signalSidecar('SIGKILL')
process.exit()
