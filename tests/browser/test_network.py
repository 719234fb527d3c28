"""All of the browser's traffic goes through our proxy, and so through the guard and the user's own proxy."""

import socket
import threading
from functools import partial

import pytest
import trio
import trio_websocket

from tests.browser.test_render import needs_chromium
from tests.support.browsing import agent, body
from tests.support.web import Web
from trotline.browser.gate import Gate
from trotline.browser.proxy import open_proxy
from trotline.failures import RefusedAddress, Unavailable
from trotline.fetch.guard import AddressGuard
from trotline.fetch.tunnels import basic_login, open_tunnel
from trotline.fetch.urls import Origin

GIF = bytes.fromhex("47494638396101000100000000002c00000000010001000002024401003b")


def every_kind(http, ws, udp_port=None):
    """The page tries each kind of traffic on that server, and lists those that worked."""
    port = http.rpartition(":")[2]
    others = f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{udp_port}'}},
            {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
        peer.createDataChannel('a'); peer.setLocalDescription();
        tries.rtc = new Promise(done => peer.onicegatheringstatechange = () =>
            peer.iceGatheringState === 'complete' && done(false));
        tries.transport = new WebTransport('https://127.0.0.1:{udp_port}').ready;"""
    return f"""<link rel=preconnect href={http}><link rel=prefetch href={http}/text>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["{http}/text"]}}]}}</script>
        <iframe src={http}/frame></iframe><object data={http}/frame></object><video src={http}/text></video>
        <a href={http}/frame target=_blank>Pop-up</a> <a href={http}/file ping={http}/text>File</a>
        <p id=out></p><script>
        const works = (thing, event) =>
            new Promise((done, fail) => {{ thing[event] = done; thing.onerror = fail; }});
        const inWorker = (worker, port) => works(port ?? worker, 'onmessage').then(event => event.data);
        const image = new Image(), script = document.createElement('script');
        image.src = '{http}/image'; script.src = '{http}/script'; document.head.append(script);
        const shared = new SharedWorker('/worker.js?{http}');
        const tries = {{
            fetch: fetch('{http}/text'), image: works(image, 'onload'), script: works(script, 'onload'),
            socket: works(new WebSocket('{ws}'), 'onmessage'),
            events: works(new EventSource('{http}/events'), 'onmessage'),
            worker: inWorker(new Worker('/worker.js?{http}')), shared: inWorker(shared, shared.port),
            service: navigator.serviceWorker.register('/worker.js?{http}')
                .then(() => navigator.serviceWorker.ready)
                .then(ready => (ready.active.postMessage(0), inWorker(navigator.serviceWorker))),
        }};
        navigator.sendBeacon('{http}/text');
        {others if udp_port else ""}
        Promise.all(Object.entries(tries).map(([name, each]) => each.then(ok => ok ? name : '', () => '')))
            .then(names => out.textContent = 'Worked: ' + names.filter(Boolean).join(' ') + '.');
        </script>"""


WORKER = """const tell = to => fetch(location.search.slice(1) + '/text')
        .then(() => true, () => false).then(ok => to.postMessage(ok));
    self.onconnect = event => tell(event.ports[0]);
    self.onmessage = event => tell(event.source);
    if (self.postMessage) tell(self);"""


def serve_parts(web):
    def events(visit):
        visit.begin(content_type="text/event-stream", access_control_allow_origin="*")
        visit.wfile.write(b"data: tide\n\n")
        visit.hang()

    web.serve("/events", events)
    web.serve("/text", "text", access_control_allow_origin="*")
    web.serve("/image", GIF, content_type="image/gif")
    web.serve("/script", "1", content_type="text/javascript")
    web.serve("/frame", "<p>Words of another site")
    web.serve("/file", "a,b", content_type="text/csv", content_disposition="attachment")


@needs_chromium
async def test_each_kind_of_traffic_works_where_it_is_allowed_and_none_where_it_is_refused(web, tmp_path):
    async def greet(request):
        await (await request.accept()).send_message("tide")
        await trio.sleep_forever()

    web.serve("/worker.js", WORKER, content_type="text/javascript")
    with Web(tmp_path) as other, Web(tmp_path) as refused, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        connections = []
        refused.verify_request = lambda *connection: connections.append(connection) or True
        serve_parts(other), serve_parts(refused)
        async with trio.open_nursery() as nursery:
            sockets = await nursery.start(
                partial(trio_websocket.serve_websocket, greet, "127.0.0.1", 0, None)
            )
            sockets.server_port = sockets.port
            async with agent(web, other, sockets) as me:
                page = every_kind(f"http://localhost:{other.server_port}", f"ws://127.0.0.1:{sockets.port}")
                text = await me.open(web.serve("/allowed", page), ("wait", "", "Worked:"))
                assert "Worked: fetch image script socket events worker shared service." in text
                assert "Words of another site" in text
                assert "Downloaded" in await me.do(("click", "File"))
                assert body(await me.do(("click", "Pop-up"))) == "Words of another site"

                page = every_kind(refused.base, refused.base.replace("http", "ws"), udp.getsockname()[1])
                text = await me.open(web.serve("/refused", page), ("wait", "", "Worked:"), session="2")
                assert "Worked: ." in text and "Words of another site" not in text and "--allow-host" in text
                assert "refused_address" in await me.do(("click", "Pop-up"), session="2")
                assert "refused_address" in await me.do(("close",), ("click", "File"), session="2")
                for url in (refused.base, web.serve("/bounce", status=302, location=refused.base)):
                    assert (await me.fails(url=url, session="2")).startswith("refused_address: ")
            nursery.cancel_scope.cancel()
        assert connections == []
        with pytest.raises(BlockingIOError):
            udp.recv(1)


@needs_chromium
async def test_the_users_proxy_and_authority_apply_and_the_browser_asks_for_nothing_itself(
    internet, monkeypatch
):
    form = """<form method=post action=/done><input name=email aria-label=Email autocomplete=email>
        <input name=address aria-label=Street><input type=password aria-label=Password>
        <textarea aria-label=Note spellcheck=true></textarea><button>Sign in</button></form>
        <img src=http://plain.example/image>"""
    internet.serve("plain.example/image", GIF, content_type="image/gif")
    internet.serve("shop.example/done", "<p>Welcome</p><a href=/setup.exe>Get it</a>")
    internet.serve("shop.example/setup.exe", b"MZ", content_type="application/octet-stream")
    hosts = set()
    monkeypatch.setattr(Gate, "note", lambda self, origin, outcome: hosts.add(origin.host))
    async with agent() as me:
        typed = [
            ("type", "Email", "ada@shop.example"),
            ("type", "Password", "hunter2"),
            ("type", "Note", "Helo"),
        ]
        url = internet.serve("shop.example/", form)
        assert "Downloaded" in await me.open(url, *typed, ("click", "Sign in"), ("click", "Get it"))
    assert hosts == {"shop.example", "plain.example"}
    assert all("Trotline/" in each.headers["user-agent"] for each in internet.requests)
    assert not any("proxy-authorization" in each.headers for each in internet.requests)


@needs_chromium
async def test_a_certificate_of_an_unknown_authority_is_refused(internet, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    async with agent() as me:
        assert "is not trusted" in await me.fails(url=internet.serve("shop.example/", "<p>Forged"))
    assert not internet.requests


async def test_the_proxy_serves_only_those_who_know_a_gates_password(web):
    async def answer(request, password):
        login = basic_login(f"http://trotline:{password}@host")
        async with await trio.open_tcp_stream("127.0.0.1", proxy.port) as stream:
            await stream.send_all(
                f"{request} HTTP/1.1\r\nHost: a\r\nProxy-Authorization: {login}\r\n\r\n".encode()
            )
            return (await stream.receive_some())[:12]

    requests = f"GET {web.serve('/', 'Here')}", f"CONNECT 127.0.0.1:{web.server_port}"
    gate, strict = Gate(AddressGuard(allow_private=True)), Gate(AddressGuard())
    async with open_proxy({}) as proxy:
        with proxy.admitting(gate), proxy.admitting(strict):
            for request in requests:
                assert await answer(request, "guess") == b"HTTP/1.1 407"
                assert await answer(request, strict.password) == b""
                assert await answer(request, gate.password) == b"HTTP/1.1 200"
            assert await answer("NONSENSE", gate.password) == b""
            # A site must not make the browser think that its password has failed.
            assert await answer(f"GET {web.serve('/odd', '', 407)}", gate.password) == b""
        assert await answer(requests[0], gate.password) == b"HTTP/1.1 407"
    assert [each.place for each in web.requests] == ["/", "/odd"]


async def test_a_tunnel_goes_through_a_socks_proxy_with_its_login():
    heard = []

    def socks(listener):
        with listener.accept()[0] as client:
            for reply in (b"\x05\x02", b"\x01\x00", b"\x05\x00\x00\x01" + bytes(6), b"pong"):
                heard.append(client.recv(100))
                client.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=socks, args=(listener,), daemon=True).start()
        proxy = f"socks5://ada:p@ss@127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(RefusedAddress):
            await open_tunnel(Origin("https", "localhost", 1), AddressGuard(), proxy)
        async with await open_tunnel(Origin("https", "shop.example", 443), AddressGuard(), proxy) as stream:
            await stream.send_all(b"ping")
            assert await stream.receive_some() == b"pong"
    assert heard[1:] == [b"\x01\x03ada\x04p@ss", b"\x05\x01\x00\x03\x0cshop.example\x01\xbb", b"ping"]
    with pytest.raises(Unavailable, match="cannot reach the proxy"):
        await open_tunnel(Origin("https", "shop.example", 443), None, proxy)
