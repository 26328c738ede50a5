"""meddle.py PORT [CERTIFICATE]: stands between cohort and the ClickHouse on that port of loopback.

It writes its own port into the file `meddle.port`, the start of each request into `meddle.log`, and each
reply into `meddle.replies`, from which the fuzzer starts. While the file `meddle.rule` holds "FAULT TEXT",
requests that contain the text meet that fault:

refuse  status 503, and the server never sees the request
echo    status 403, with the password in the reply
hang    no answer; the file `meddle.hung` appears
mute    the server does the work, but the connection closes with no answer
break   status 200 and half of the answer, and then the connection closes
throw   status 200 and half of the answer, and then an exception, as ClickHouse sends one
page    status 200 and a web page
"""
import base64
import http.client
import http.server
import signal
import ssl
import sys
import time
import urllib.parse
from pathlib import Path

LIFETIME = 300
EXCEPTION = b"Code: 241, e.displayText() = DB::Exception: Memory limit (for query) exceeded\n"


def fault_for(request: str) -> str:
    rule = Path("meddle.rule")
    fault, _, text = (rule.read_text() if rule.exists() else "").strip().partition(" ")
    return fault if text in request else ""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self, status: int, body: bytes, promised: int = 0) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(promised or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def forward(self, body: bytes) -> tuple[int, bytes]:
        server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        server.request("POST", self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
        reply = server.getresponse()
        return reply.status, reply.read()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = urllib.parse.unquote(self.path) if "query=" in self.path else body.decode()
        with open("meddle.log", "a") as log:
            print(request[:200], file=log)
        fault = fault_for(request)
        self.close_connection = fault != ""
        if fault == "refuse":
            self.answer(503, b"down for repairs\n")
        elif fault == "echo":
            self.answer(403, b"not for " + base64.b64decode(self.headers["Authorization"].split()[1]))
        elif fault == "hang":
            Path("meddle.hung").touch()
            time.sleep(LIFETIME)
        elif fault == "page":
            self.answer(200, b"<html>Please log in to use this network</html>")
        else:
            status, reply = self.forward(body)
            with open("meddle.replies", "ab") as replies:
                replies.write(reply + b"\n--\n")
            half = reply[: len(reply) // 2]
            if fault == "break":
                self.answer(status, half, len(reply))
            elif fault != "mute":
                self.answer(status, half + EXCEPTION if fault == "throw" else reply)


signal.alarm(LIFETIME)
listener = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    listener.socket = context.wrap_socket(listener.socket, server_side=True)
Path("meddle.port").write_text(str(listener.server_port))
listener.serve_forever()
