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
  terms?: { body: string } | null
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
  gate: string | null
}

/** Something that a person should look at. */
export interface Need {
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
  items: Item[]
  is_last: boolean
  needs: Need[]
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
}

export interface Setup {
  title: string
  notice: string | null
  /** Without one, the page is live. */
  recording: Recording | null
}
