// Runs one Wolffish plugin. brain/core/base/wire.py describes the messages.
import { AsyncLocalStorage } from 'node:async_hooks'
import { spawnSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { Socket } from 'node:net'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'

const socket = new Socket({ fd: Number(process.argv[2]), readable: true, writable: true, allowHalfOpen: true })
const running = new Map()
const asked = new Map()
const current = new AsyncLocalStorage()
let plugin, shared, folder, started
let asks = 0

function send(kind, number, value) {
  const data = Buffer.from(JSON.stringify([kind, number, value]))
  const length = Buffer.alloc(4)
  length.writeUInt32BE(data.length)
  socket.write(Buffer.concat([length, data]))
}

function request(method, values) {
  return new Promise((resolve, reject) => {
    const call = current.getStore()
    if (!call || !running.has(call.id)) return reject(new Error('Only a running tool can use the chat.'))
    const ask = ++asks
    asked.set(ask, { resolve, reject, call: call.id })
    send('call', ask, [method, [values], call.id])
  })
}

async function load(given) {
  folder = realpathSync(given.folder)
  shared = {
    workspaceRoot: given.workspace,
    pluginDir: dirname(given.entry),
    getCurrentConversationId: () => current.getStore()?.conversation?.toString() ?? null,
    say: (text, slot = '') => request('say', { text, slot }),
    ask: (question, options = []) => request('ask', { question, options }),
    sleep: (seconds, notice = '') => request('sleep', { seconds, notice }),
    sendFile: (path, caption = '') => request('send_file', { path, caption })
  }
  const module = await import(pathToFileURL(given.entry)).catch((error) => {
    // A module's syntax error carries no place, but the checker prints one.
    if (error instanceof SyntaxError) error.stack += spawnSync(process.execPath, ['--check', given.entry]).stderr
    throw error
  })
  plugin = module.default ?? module
  if (typeof plugin.execute !== 'function' && !plugin.tools?.some?.((tool) => tool.handler)) {
    throw new Error('It must have: export default { async execute(toolName, args, context) { ... } }')
  }
  if (given.init) {
    await plugin.init?.({ ...shared, signal: new AbortController().signal })
    started = true
  }
  return { stateful: Boolean(plugin.init || plugin.destroy) }
}

async function run({ tool, arguments: values }, signal) {
  // Wolffish passes the signal itself, and its manual a context that holds one. This is both.
  const context = Object.assign(signal, shared, { signal })
  const result = await (plugin.execute
    ? plugin.execute(tool, values, context)
    : plugin.tools.find(({ name }) => name === tool).handler(values, context))
  const text = (value) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))
  if (!['success', 'output', 'error'].some((key) => result?.[key] !== undefined)) {
    return { text: text(result) || 'Done.' }
  }
  const failed = result.success === undefined ? Boolean(result.error) : !result.success
  const parts = [failed && (result.error || 'The tool failed.'), result.output ?? ''].filter((part) => part !== false)
  const images = (result.images ?? []).map(({ data }) => ({ data }))
  return { text: parts.map(text).join('\n').trim(), failed, images, notice: result.notice ?? '', undo: result.undo }
}

async function undo({ tool, arguments: values }, signal) {
  if (typeof plugin.undo !== 'function') throw new Error('It must have: async undo(toolName, undo, context) { ... }')
  await plugin.undo(tool, values.undo, Object.assign(signal, shared, { signal }))
  return null
}

function explain(error) {
  const stack = String(error?.stack ?? '').replace(/file:\/\/([^\s:]+)/g, (_, path) => decodeURIComponent(path))
  const place = stack.slice(stack.indexOf(folder)).match(/^(.+?\.[cm]?js):(\d+)/)
  return place && stack.includes(folder) ? `${place[1]}, line ${place[2]}: ${error}` : String(error)
}

async function handle(kind, id, value) {
  if (kind === 'result' || kind === 'failure') {
    const waiting = asked.get(id)
    asked.delete(id)
    return kind === 'failure' ? waiting?.reject(new Error(value)) : waiting?.resolve(value)
  }
  if (kind === 'cancel') {
    running.get(id)?.abort()
    // A tool that waits for the owner stops where it is, since a `catch` must not take the wait for an answer.
    const waiting = [...asked].filter(([, { call }]) => call === id)
    for (const [ask] of waiting) asked.delete(ask)
    if (waiting.length && running.delete(id)) send('failure', id, 'Cancelled.')
    return
  }
  const [method, [call]] = value
  const controller = new AbortController()
  running.set(id, controller)
  try {
    const handler = { load, run, undo }[method]
    send('result', id, await current.run({ ...call, id }, handler, call, controller.signal))
  } catch (error) {
    send('failure', id, explain(error))
  } finally {
    running.delete(id)
  }
}

async function leave() {
  for (const controller of running.values()) controller.abort()
  try {
    if (started) await plugin.destroy?.()
  } finally {
    process.exit(0)
  }
}

process.on('unhandledRejection', (error) => console.error(error))
let received = Buffer.alloc(0)
socket.on('data', (chunk) => {
  received = Buffer.concat([received, chunk])
  while (received.length >= 4 && received.length >= 4 + received.readUInt32BE()) {
    const end = 4 + received.readUInt32BE()
    handle(...JSON.parse(received.subarray(4, end)))
    received = received.subarray(end)
  }
})
socket.once('end', leave).on('error', () => {}).once('error', leave)
