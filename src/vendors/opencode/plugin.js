// Tells the room of opencode's tool calls, and adds the room's news to their results.
import { execFile } from 'node:child_process'

const [AGENTROOM, ...HOOK_ARGUMENTS] = ['agentroom', 'hook', 'opencode']
const TIMEOUT_MS = 5000
/** These ask a model beside the conversation. */
const SIDE_AGENTS = ['title', 'summary', 'compaction']

/**
 * @typedef {{ sessionID: string, callID?: string, tool?: string, args?: unknown }} Call
 * @typedef {{ output?: string, content?: object[] }} Result An MCP tool has `content`, any other `output`.
 * @typedef {Call & { type: string, state: { status: string, input: unknown } }} Part
 * @typedef {{ get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> }} Sessions
 * @typedef {{ app: { log(request: { body: object }): Promise<unknown> }, session: Sessions }} Client
 */

/** @param {{ directory: string, client: Client }} context */
export async function Agentroom({ directory: cwd, client }) {
  /** @type {Map<string, string>} */
  const roots = new Map()

  /**
   * The session with the user, which for a subagent is not its own.
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function rootOf(id) {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id) ?? id
  }

  /**
   * Runs the hook and resolves to its news. It never rejects, since that would fail the tool.
   * @param {'before' | 'after' | 'failed' | 'asks'} event
   * @param {Call} call
   * @param {string} [output]
   * @returns {Promise<string | undefined>}
   */
  async function tell(event, { sessionID, callID, tool, args = {} }, output) {
    try {
      const root = await rootOf(sessionID)
      const ids = { session_id: root, agent_id: root === sessionID ? undefined : sessionID, tool_use_id: callID }
      const payload = { cwd, hook_event_name: event, ...ids, tool_name: tool, tool_input: args, tool_response: output }
      const answer = await runHook(cwd, JSON.stringify(payload))
      return answer ? JSON.parse(answer).hookSpecificOutput.additionalContext : undefined
    } catch (error) {
      // Standard error would land in the middle of the terminal interface.
      client.app.log({ body: { service: 'agentroom', level: 'warn', message: String(error) } }).catch(() => {})
      return undefined
    }
  }

  return {
    /** @type {(call: Call, input: { args: unknown }) => Promise<void>} */
    'tool.execute.before': async (call, { args }) => {
      await tell('before', { ...call, args })
    },

    /** @type {(request: { sessionID: string, agent: string }) => Promise<void>} */
    'chat.params': async ({ sessionID, agent }) => {
      if (!SIDE_AGENTS.includes(agent)) await tell('asks', { sessionID })
    },

    /** @type {(call: Call, result: Result | undefined) => Promise<void>} */
    'tool.execute.after': async (call, result) => {
      const news = await tell(result ? 'after' : 'failed', call, result?.output)
      if (!result || !news) return
      // An MCP tool's result is still to be cut at its end.
      if (result.content) result.content.unshift({ type: 'text', text: news })
      else result.output += `\n\n${news}`
    },

    /** @type {(input: { event: { properties?: { part?: Part } } }) => Promise<void>} */
    event: async ({ event }) => {
      const part = event.properties?.part
      if (part?.type !== 'tool' || part.state.status !== 'error') return
      await tell('failed', { ...part, args: part.state.input })
    },
  }
}

/**
 * @param {string} cwd
 * @param {string} payload
 * @returns {Promise<string>}
 */
function runHook(cwd, payload) {
  return new Promise((resolve, reject) => {
    const hook = execFile(AGENTROOM, HOOK_ARGUMENTS, { cwd, timeout: TIMEOUT_MS }, (error, stdout, stderr) =>
      error || stderr ? reject(stderr || error) : resolve(stdout),
    )
    hook.stdin?.on('error', reject).end(payload)
  })
}
