// Ends an unattended run when the provider asks for a long wait. opencode would sit it out in silence.
import { writeSync } from 'node:fs'

const LONGEST_WAIT_MS = 5 * 60 * 1000

/** @typedef {{ type: string, next?: number }} Status */

export async function AgentroomQuota() {
  return {
    /** @type {(input: { event: { properties?: { status?: Status } } }) => Promise<void>} */
    event: async ({ event }) => {
      const { type, next = 0 } = event.properties?.status ?? {}
      if (type !== 'retry' || next - Date.now() <= LONGEST_WAIT_MS) return
      writeSync(process.stdout.fd, `\n${JSON.stringify({ type: 'quota', resets: Math.round(next) })}\n`)
      process.exit(1)
    },
  }
}
