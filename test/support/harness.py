"""The real DeepSeek Harness runtime, offline, with a scripted model on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from deepseek_harness import DeepSeekHarness

OFFLINE = """
- {id: session-log-deepseek, disabled: true}
- {id: plugin-package-inventory-deepseek, disabled: true}
- {id: session-telemetry-otel, disabled: true}
- {id: web-deepseek-api, config: {baseURL: 'URL'}}
- id: deepseek-account
  config: {platformOrigin: 'URL', inferenceOrigin: 'URL', allowLoopbackHttp: true}
"""


class Model(ThreadingHTTPServer):
    """Each script is a generator that yields (tool, arguments) and is sent the result's text.

    A conversation takes the script whose key is in its first prompts.
    """

    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), _Turn)
        self.scripts, self.started = scripts, set()
        self.tools, self.failure, self.calls = [], None, 0
        self.url = f"http://127.0.0.1:{self.server_port}"

    def reply(self, asked):
        said = json.dumps([m for m in asked["messages"][:3] if m["role"] == "user"])
        key = next(key for key in self.scripts if key in said)
        result = None
        if key in self.started:
            blocks = [
                b for m in asked["messages"] if isinstance(m["content"], list) for b in m["content"]
            ]
            content = [b for b in blocks if b["type"] == "tool_result"][-1:] or [{"content": ""}]
            parts = content[0]["content"]
            result = parts if isinstance(parts, str) else "".join(p.get("text", "") for p in parts)
        self.started.add(key)
        self.tools = asked.get("tools", [])
        try:
            return self.scripts[key].send(result)
        except StopIteration:
            return None
        except BaseException as error:
            self.failure = error


class _Turn(BaseHTTPRequestHandler):
    def do_POST(self):
        if not self.path.endswith("/messages"):
            self.send_error(404)
            return
        call = self.server.reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.calls += 1
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if call:
            block = {
                "type": "tool_use",
                "id": f"call{self.server.calls}",
                "name": call[0],
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        message = {
            "id": "m",
            "role": "assistant",
            "content": [],
            "usage": {"input_tokens": 100, "output_tokens": 0},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in (
            ("message_start", {"message": message}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            (
                "message_delta",
                {
                    "delta": {"stop_reason": "tool_use" if call else "end_turn"},
                    "usage": {"output_tokens": 10},
                },
            ),
            ("message_stop", {}),
        ):
            self.wfile.write(
                f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
            )

    def log_message(self, *_):
        pass


@contextmanager
def harness(folder, patches, token, scripts, profile="sdk"):
    model = Model(scripts)
    threading.Thread(target=model.serve_forever, args=[0.05]).start()
    paths = [folder / f"patch{i}.yml" for i in range(len(patches) + 1)]
    for path, text in zip(paths, [OFFLINE.replace("URL'", f"{model.url}'"), *patches], strict=True):
        path.write_text(text)
    (folder / "work").mkdir(exist_ok=True)
    try:
        with DeepSeekHarness(
            dsh_home=str(folder / "dsh"),
            cwd=str(folder / "work"),
            profile=profile,
            base_url=model.url,
            api_key="none",
            patches=tuple(map(str, paths)),
            env={"DSH_TELEMETRY_DISABLED": "1", "HARDWARE_GUARD_TOKEN": token},
            request_timeout_seconds=90,
        ) as running:
            running.model = model
            yield running
    finally:
        model.shutdown()
        model.server_close()
    if model.failure:
        raise model.failure
