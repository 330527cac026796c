// Each line of input is a call, [name, ...arguments]; each line of output is {ok} or {error}.
import { createInterface } from 'node:readline'

/** @typedef {Record<string, (...args: any[]) => any>} Calls */

/**
 * Resolves when the input ends.
 * @param {Calls} calls
 */
export async function obey(calls) {
  console.log('ready')
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line)
    try {
      console.log(JSON.stringify({ ok: (await calls[name](...args)) ?? '' }))
    } catch (error) {
      console.log(JSON.stringify({ error: String(error) }))
    }
  }
}
