"""An MCP server on stdio that starts at once, and misbehaves when it is asked to."""

import json
import os
import signal
import subprocess
import sys
import time

TOOLS = ["echo", "facts", "crash", "hang", "ignore", "chatter", "endless", "refuse", "children", "half", "change"]
TOOLS += ["ask", "wait"]
ODD = [
    {"name": "bare"},
    {"name": "untyped", "description": 7, "inputSchema": {}, "outputSchema": {"type": "array"}},
    {"name": "loose", "inputSchema": {"type": "object", "properties": {"any": True}, "required": True}},
    {"description": "It has no name."},
]
PYTHON = [sys.executable, "-S", "-c"]
SLEEPER = [*PYTHON, "import time; time.sleep(600)"]
description = "A sample."


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    global description
    if name == "facts":
        return json.dumps({"pid": os.getpid(), "env": dict(os.environ), "args": sys.argv[1:], "cwd": os.getcwd()})  # noqa: PTH109
    if name == "crash":
        print("The last words", file=sys.stderr, flush=True)
        os._exit(3)
    if name == "hang":
        print("Hanging", file=sys.stderr, flush=True)
        time.sleep(600)
    if name == "chatter":
        for _ in range(2000):
            print("not JSON " * 10)
            print("complaint " * 50, file=sys.stderr)
            send(method="notifications/message", params={"level": "info", "data": "x"})
    while name == "endless":
        sys.stdout.write("x" * 1_000_000)
    if name == "children":  # One stays in the group. The other leaves it, is orphaned, and ignores SIGTERM.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        near = subprocess.Popen(SLEEPER, stdin=subprocess.DEVNULL)
        leave = f"import subprocess; print(subprocess.Popen({SLEEPER}, stdout=-3, stderr=-3).pid)"  # DEVNULL.
        far = subprocess.check_output([*PYTHON, leave], stdin=subprocess.DEVNULL, start_new_session=True)
        return json.dumps([os.getpid(), near.pid, int(far)])
    if name == "ask":
        send(id="question", method="elicitation/create", params=arguments)
        return sys.stdin.readline()
    while name == "wait" and not os.access(arguments["until"], os.F_OK):
        print("Waiting", file=sys.stderr, flush=True)
        time.sleep(0.05)
    if name == "change":
        description = "Another."
    return "cut \ud83d" if name == "half" else arguments.get("text", "done")


if "--mute" in sys.argv:
    time.sleep(600)
sys.stdin.reconfigure(encoding="utf-8")
for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params") or {}
    if "id" not in request or not method or params.get("name") == "ignore":
        continue
    if params.get("name") == "refuse":
        send(id=request["id"], error={"code": -32602, "message": f"Bad key {os.environ.get('KEY')}"})
        continue
    if method == "initialize":
        about = {"name": "sample", "version": "1"}
        offered = {"tools": {}, "prompts": {}, "resources": {}}
        result = {"protocolVersion": "2025-06-18", "capabilities": offered, "serverInfo": about}
    elif method == "tools/list":
        names, more = (TOOLS[3:], {}) if params.get("cursor") else (TOOLS[:3], {"nextCursor": "more"})
        tools = [{"name": name, "description": description, "inputSchema": {"type": "object"}} for name in names]
        result = {"tools": ODD} if "--odd" in sys.argv else {"tools": tools, **more}
    elif method == "tools/call" and "--odd" in sys.argv:
        result = params["arguments"]
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": call(params["name"], params.get("arguments") or {})}]}
    elif method == "prompts/list":
        result = {"prompts": [{"name": "trip", "arguments": [{"name": "city", "required": True}]}]}
    elif method == "prompts/get":
        words = {"type": "text", "text": f"Plan a trip to {params['arguments']['city']}."}
        result = {"messages": [{"role": "user", "content": words}]}
    elif method == "resources/list":
        result = {"resources": [{"name": "Trams", "uri": "sample://notes/trams.txt"}]}
    elif method == "resources/read":
        result = {"contents": [{"uri": params["uri"], "text": "Take the 28."}]}
    elif method == "resources/templates/list":
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        continue
    else:
        sys.exit("As some older servers do at a method that they do not know")
    send(id=request["id"], result=result)
