// Stands in for an IDE: it reads its file again at every event of a watcher, and keeps a buffer that has unsaved edits.
import fs from 'node:fs'
import { obey } from './puppet.mjs'

const path = process.argv[2]
let buffer = fs.readFileSync(path, 'utf8')
let lastRead = buffer
let isEdited = false

fs.watch('.', (_, name) => {
  if (name !== path) return
  lastRead = fs.readFileSync(path, 'utf8')
  if (!isEdited) buffer = lastRead
})

await obey({
  buffer: () => buffer,
  lastRead: () => lastRead,
  replace(old, replacement) {
    buffer = buffer.replace(old, replacement)
    isEdited = true
  },
  save() {
    fs.writeFileSync(path, buffer)
    isEdited = false
  },
})
process.exit()
