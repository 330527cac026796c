// Connects the official SDK to `agentroom mcp`, makes the calls of its argument, and prints a report.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js'

/** @type {[name: string, args: Record<string, unknown>][]} */
const calls = JSON.parse(process.argv[2])

const client = new Client({ name: 'test', version: '1' })
await client.connect(new StdioClientTransport({ command: 'agentroom', args: ['mcp'] }))
const { tools } = await client.listTools()
const answers = []
for (const [name, args] of calls) {
  const { content, isError } = CallToolResultSchema.parse(await client.callTool({ name, arguments: args }))
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('\n')
  answers.push({ text, is_error: isError ?? false })
}
console.log(JSON.stringify({ instructions: client.getInstructions(), tools: tools.map(({ name }) => name), answers }))
await client.close()
