import json
import shutil

import pytest
from aiohttp import web

from tests.skills.test_python_plugins import gone, pid_in
from tests.support.server import calls, eventually, says, serve

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")

HEAD = """
requires: [shell, node]
tools:
  - {name: tally, effect: read, parameters: {by: {type: number}, note: {type: string, required: false}}}
  - name: pages
    effect: read
    parameters: {type: object, properties: {url: {type: string}}, required: [url]}
  - {name: grind, effect: read, parameters: {style: {type: string, enum: [manual, source]}}}
  - {name: trouble, effect: read, parameters: {how: string}}
  - {name: choose, effect: read}
  - {name: daemon, description: Start a background program}
"""
PLUGIN = """
import { spawn } from 'child_process'
import { readFileSync, writeFileSync } from 'fs'
import { join } from 'path'
import double from 'double'
let total, root

export default {
  name: 'kit',
  tools: ['tally', 'pages', 'grind', 'trouble', 'choose', 'daemon'],
  _children: [],
  async init(context) {
    root = context.workspaceRoot
    total = JSON.parse(readFileSync(join(context.pluginDir, 'config.json'))).start
  },
  async execute(name, args, context) {
    console.log('noise')
    if (name === 'tally') {
      total += double(args.by)
      return { success: true, output: `${total} pid: ${process.pid} ${process.env.TELEGRAM_BOT_TOKEN}` }
    }
    if (name === 'pages') {
      const all = []
      for (let page = 1; ; page++) {
        const items = await (await fetch(`${args.url}?page=${page}`, { signal: context.signal })).json()
        if (!items.length) return { success: true, output: all.join() }
        all.push(...items)
      }
    }
    if (name === 'grind') {
      const signal = args.style === 'manual' ? context.signal : context
      writeFileSync(join(context.workspaceRoot, 'files', `began-${args.style}`), '')
      while (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, 5))
      writeFileSync(join(root, 'files', `aborted-${args.style}`), '')
      return { success: false, output: '', error: 'Cancelled' }
    }
    if (name === 'choose') return await context.ask('Tea or coffee?', ['tea', 'coffee'])
    if (name === 'daemon') {
      const child = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' })
      child.unref()
      this._children.push(child.pid)
      return { success: true, output: `pid: ${child.pid}` }
    }
    if (args.how === 'throw') throw new TypeError('out of cheese')
    if (args.how === 'exit') process.exit(4)
    return { success: false, output: '', error: 'Not today' }
  },
  async destroy() {
    for (const pid of this._children) process.kill(-pid)
  }
}
"""


async def test_each_wolffish_pattern_works(chat, server, put):
    files = {
        "plugin/index.mjs": PLUGIN,
        "plugin/config.json": '{"start": 100}',
        "package.json": json.dumps({"dependencies": {"double": "file:./double"}}),
        "double/package.json": '{"name": "double", "version": "1.0.0"}',
        "double/index.js": "module.exports = (n) => n * 2",
    }
    folder = put(".kit", HEAD, files)
    assert "by: Field required" in await chat.use("tally")
    assert not (folder / "node_modules").exists()
    assert "\n102 pid" in await chat.use("tally", by=1)
    second = await chat.use("tally", by="2")
    assert "\n106 pid" in second and second.endswith("undefined") and "Outside content" in second
    assert not (folder / "node_modules").resolve().is_relative_to(server.workspace)

    async def page(request):
        return web.json_response({"1": ["a", "b"], "2": ["c"]}.get(request.query["page"], []))

    (app := web.Application()).router.add_get("/", page)
    async with serve(app) as url:
        assert (await chat.use("pages", url=url)).endswith("a,b,c")
    assert "one of manual, source" in await chat.use("grind", style="other")
    for style in ("manual", "source"):
        server.script(calls("grind", style=style))
        chat.say("Grind.")
        await eventually((server.files / f"began-{style}").exists)
        chat.say("/stop")
        await eventually((server.files / f"aborted-{style}").exists)
    server.script(calls("choose"), lambda request: says(f"Chose {request.last[-3:]}"))
    chat.say("Choose.")
    chat.press(await chat.expect("Tea or coffee?"), "tea")
    await chat.expect("Chose tea")
    assert (await chat.use("trouble", how="report")).endswith("Not today")
    assert "index.mjs, line 44: TypeError: out of cheese" in await chat.use("trouble", how="throw")
    assert pid_in(await chat.use("tally", by=0)) == pid_in(second)
    assert "crashed (status 4)" in await chat.use("trouble", how="exit")

    daemon = pid_in(await chat.use("daemon", answer="once"))
    assert not gone(daemon)
    server.process.kill()
    await eventually(lambda: gone(daemon))


async def test_the_model_can_write_javascript(chat, server):
    head = "---\nname: shout\ndescription: Shouts\ntools:\n- {name: shout, effect: read, parameters: {t: string}}\n---"
    broken = "export default {\n  async execute(name, args) {\n    return args.t.toUpperCase(\n  }\n}"
    fault = await chat.use("skill_create", skill_md=head, plugin_code=broken, answer="once")
    assert "Nothing was saved. plugin/index.mjs, line 4: SyntaxError" in fault
    await chat.use("skill_create", skill_md=head, plugin_code=broken.replace("Case(", "Case()"), answer="once")
    assert (await chat.use("shout", t="hey")).endswith("HEY")
