"""Serves SmolLM2 to many requests at once: python benchmarks/batching_server.py MODEL.gguf tokenizer.json PORT

It is for long benchmarks on a CPU, where a batch gives several times the tokens a second of one request. It needs
`pip install openvino-genai "tokenizers<0.23"`. It streams plain chat completions on loopback, with no penalty on
repeats, and ignores schemas and tools.
"""

import itertools
import json
import queue
import random
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy
import openvino
import openvino_genai as genai
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

TOKENIZER = Tokenizer.from_file(sys.argv[2])
END = TOKENIZER.token_to_id("<|im_end|>")
LONGEST_REPLY = 1_000  # tokens
ARRIVING = queue.Queue()


class Job:
    def __init__(self, body):
        turns = "".join(f"<|im_start|>{each['role']}\n{each['content']}<|im_end|>\n" for each in body["messages"])
        self.prompt = TOKENIZER.encode(f"{turns}<|im_start|>assistant\n").ids
        self.config = config = genai.GenerationConfig()
        config.max_new_tokens, config.stop_token_ids = min(body.get("max_tokens", 10**6), LONGEST_REPLY), {END}
        if body.get("temperature"):
            config.do_sample, config.temperature, config.top_k = True, body["temperature"], 40
            config.top_p, config.rng_seed = body.get("top_p", 1), body.get("seed", random.getrandbits(31))
        self.tokens, self.is_wanted = queue.Queue(), True


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        ARRIVING.put(job := Job(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        decoder, sent = DecodeStream(skip_special_tokens=True), 0
        with suppress(ConnectionError):
            for token in iter(job.tokens.get, None):
                sent += 1
                self.chunk({"delta": {"content": decoder.step(TOKENIZER, token) or ""}})
            reason = "length" if sent >= job.config.max_new_tokens else "stop"
            usage = {"prompt_tokens": len(job.prompt), "completion_tokens": sent}
            self.chunk({"delta": {}, "finish_reason": reason}, usage=usage)
            self.wfile.write(b"data: [DONE]\n\n")
        job.is_wanted = False

    def chunk(self, choice, **more):
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}], **more})}\n\n".encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 256


def main():
    plan = genai.SchedulerConfig()
    plan.cache_size, plan.max_num_seqs, plan.max_num_batched_tokens, plan.enable_prefix_caching = 10, 128, 512, True
    pipeline = genai.ContinuousBatchingPipeline(sys.argv[1], plan, "CPU")
    threading.Thread(target=Server(("127.0.0.1", int(sys.argv[3])), Handler).serve_forever, daemon=True).start()
    numbers, running = itertools.count(), {}
    while True:
        while not (running and ARRIVING.empty()):
            job = ARRIVING.get()
            running[job] = pipeline.add_request(next(numbers), openvino.Tensor(numpy.array([job.prompt])), job.config)
        pipeline.step()
        for job, handle in list(running.items()):
            is_over = handle.get_status() != genai.GenerationStatus.RUNNING or not job.is_wanted
            while handle.can_read():
                for output in handle.read().values():
                    for token in output.generated_ids:
                        job.tokens.put(token)
            if is_over:
                handle.stop()
                job.tokens.put(None)
                del running[job]


main()
