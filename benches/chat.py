"""Measures what a simulated chat model gains: python benches/chat.py SAMEAS ERROR_RATE PAIR ...

A pair is a folder as for `sameas benchmark`. The stand-in for the model answers from the pair's reference, by the two labels,
and is wrong at the given rate. It gets 50 questions. No real model is involved.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def sameas(work: str, *arguments: object) -> Any:
    command = [sys.argv[1], *map(str, arguments), "--json"]
    # A cache of its own, so that no reply comes from another run.
    variables = os.environ | {
        "XDG_CACHE_HOME": work,
        "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
    }
    return json.loads(subprocess.run(command, check=False, capture_output=True, text=True, env=variables).stdout)


def stand_in(true_labels: set[frozenset[str]], error_rate: float) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            records = json.loads(request["messages"][1]["content"])
            labels = records["first"]["label"], records["second"]["label"]
            is_same = (frozenset(labels) in true_labels) != (random.Random(str(labels)).random() < error_rate)
            content = json.dumps({"same": is_same, "confidence": 0.9, "reason": "simulated"})
            body = json.dumps({"choices": [{"message": {"content": content}}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def measure(pair: Path, error_rate: float, work: str) -> None:
    graphs = [next(pair.glob(f"{side}.*")) for side in ("source", "target")]
    no_links = Path(work, "none.tsv")
    no_links.write_text("urn:a\turn:b\n")
    missed = sameas(work, "eval", no_links, pair / "reference.tsv", "--graphs", *graphs)["missed_links"]
    server = stand_in({frozenset(link["labels"]) for link in missed}, error_rate)
    asking = f"sameas --llm http://127.0.0.1:{server.server_port} --llm-budget 50"
    rows = sameas(work, "benchmark", pair, "--runs", work, "--method", "sameas", asking)["rows"]
    print(pair.name, *(row["error"] or f"{row['f1']:.3f}" for row in rows), sep="\t")
    server.shutdown()


if __name__ == "__main__":
    print("pair\tF1 alone\twith the simulated model")
    for folder in sys.argv[3:]:
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(folder), float(sys.argv[2]), temporary)
