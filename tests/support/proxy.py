"""A proxy on loopback that passes requests on to a server, but for those it is told to spoil."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Proxy(ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target = urlsplit(target).netloc
        self.spoil(None)

    def spoil(self, request, status=200, body=b"", times=float("inf")):
        """Give this answer to requests whose first line holds ``request``."""
        self.request, self.answer, self.times = request, (status, body), times


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        proxy, sent = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if proxy.request is not None and proxy.request in self.requestline and proxy.times:
            proxy.times -= 1
            status, body = proxy.answer
        else:
            with closing(HTTPConnection(proxy.target)) as connection:
                connection.request(self.command, self.path, sent, dict(self.headers))
                reply = connection.getresponse()
                status, body = reply.status, reply.read()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def proxy_to(target):
    with Proxy(target) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
