// What `src/view` sends. An event's own fields are those of `agentroom log --json`.

export interface Item {
  seq: number
  time: string
  agent: string
  kind: string
  /** The event in words, beyond its kind, agent and path. */
  detail: string
  path?: string
  task?: string
  /** Where the event leaves its task. */
  standing?: Standing
  to?: string
  with?: string[]
  note?: string | null
  message?: string
  status?: string | null
  topic?: string
  reply_to?: number
  goal?: string
  spec?: Spec
  contracts?: string[]
  revision?: string
  verdict?: string
  findings?: string
  step?: string
  contract?: string
  version?: number
  reason?: string
  terms?: { body: string; paths: { path: string }[] } | null
  /** The tasks that the event gives a fault, or rids of one. */
  faults?: Record<string, string | null>
  /** Of a rename: its files by their new names. */
  moved?: string[]
  line?: number
  places?: { line: number; comment_line?: number }[]
  branch?: string | null
  previous?: string | null
  tasks?: string[]
  owner?: string | null
  model?: string
  base?: string | null
  round?: number
  run?: { milliseconds: number; output: string }
  is_commit?: boolean
  is_empty?: boolean
  changed?: string[]
  paused?: string
  resumed?: string
  passed?: boolean
  output?: string
}

export interface Standing {
  status: string
  owner: string | null
}

export interface Spec {
  title: string
  description: string
  depends_on: string[]
  contracts: string[]
  kind: string | null
  paths: { path: string }[]
  gate: string | null
  gate_seconds: number | null
  is_confined?: boolean
}

/** Something that a person should look at. */
export interface Need {
  /** With `buttons`, only where it can be acted on. */
  key?: string
  buttons?: string[]
  kind: string
  text: string
  advice: string
  command: string | null
  /** Other commands that end it. */
  alternatives?: string[]
  seq: number | null
  path: string | null
  task: string | null
}

export interface Update {
  /** When this changes, the events begin anew. */
  mount: string
  items: Item[]
  is_last: boolean
  present: Present
}

export interface Present {
  needs: Need[]
  branch: string | null
  members: { name: string; subagents: string[]; is_cut_off: boolean }[]
  machines: { name: string; is_connected: boolean; summary: string }[]
  under_way: { agent: string; path: string; is_removed: boolean; to: string | null }[]
  /** What the demo's narrator says from each of these events on. */
  captions: Record<number, string>
}

/** It has neither while it is on its way. */
export interface Fetched<T> {
  value?: T
  error?: string
}

/** `Action` in `action.rs` says which kind has which fields. */
export interface Action {
  kind: string
  message?: string
  to?: string
  need?: string
  button?: string
  agent?: string
  agents?: string[]
  branch?: string
  state?: string
  of?: string
}

export interface Outcome {
  text: string
  way_back: string | null
  can_take_back: boolean
}

export interface Preview {
  agents: string[]
  /** What an action has to name, if one can be taken. */
  state: string | null
  files: FilePatch[]
  notes: string[]
  seq: number
}

export interface FilePatch {
  old: Side | null
  new: Side | null
  is_binary: boolean
  digest: string
  hunks: PatchHunk[]
}

export interface Side {
  path: string
  mode: string
  bytes: number
}

export interface PatchHunk {
  starts: [old: number, now: number]
  /** Each behind its sign, and with its line end. */
  lines: string[]
}

/** Stretches of text, each with its author unless it was there before the room. */
export type Line = [author: string | null, text: string][]

/** From line `at` of the version before, `removed` lines give way to `lines`. */
export interface Hunk {
  at: number
  removed: number
  lines: Line[]
}

export interface Version {
  /** 0 for the file as the room found it. */
  seq: number
  form: 'text' | 'absent' | 'other'
  hunks: Hunk[]
  line_ends: [bare: number, withReturn: number] | null
}

export interface Story {
  versions: Version[]
  left_out: number
}

export interface Recording {
  items: Item[]
  needs: Need[]
  /** By the event of each file's last save. */
  stories: Record<number, Story | undefined>
  /** Of the files that were only moved, by their last names. */
  unsaved_stories: Record<string, Story | undefined>
  branch: string | null
  captions: Record<number, string>
}

export interface Setup {
  title: string
  notice: string | null
  /** Without one, the page is live. */
  recording: Recording | null
}

export interface Point {
  x: number
  y: number
}

/** As much of dagre's graph as the page uses. */
export interface Layout {
  setGraph(options: object): void
  setNode(id: string, size: { width: number; height: number }): void
  setEdge(from: string, to: string, options: object): void
  hasNode(id: string): boolean
  graph(): { width: number; height: number }
  node(id: string): Point & { width: number; height: number }
  edges(): object[]
  edge(ends: object): { points: Point[] }
}

declare global {
  const dagre: { graphlib: { Graph: new () => Layout }; layout(graph: Layout): void }
  const hljs: {
    getLanguage(name: string): object | undefined
    highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string }
  }
}
