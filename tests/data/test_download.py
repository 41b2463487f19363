"""Downloads, from a server on loopback."""

import hashlib
import io
import ssl
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import trustme
from helpers import load

from gnnrun.data import download
from gnnrun.errors import MissingData

CONTENT = b"0123456789" * 1000
CHECKSUMS = {"file": hashlib.sha256(CONTENT).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        body = server.files.get(self.path[1:], CONTENT)
        self.send_response(404 if server.fault == "404" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if server.fault in ("stall", "truncate"):
            self.wfile.write(body[:100])
            server.released.wait(5 if server.fault == "stall" else 0)
        else:
            self.wfile.write(body[::-1] if server.fault == "wrong bytes" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.requests, server.fault, server.released = (
            {},
            [],
            None,
            threading.Event(),
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def archive(kind, members):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as zipped:
            for name, content in members.items():
                zipped.writestr(name, content)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as tarred:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                tarred.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def files_in(folder):
    return sorted(p.name for p in Path(folder).rglob("*") if p.is_file() and p.suffix != ".lock")


def test_cora_downloads_once(server, real):
    server.files = {
        path.name: path.read_bytes() for path in (real("Planetoid") / "Cora/raw").iterdir()
    }
    for _ in range(2):
        assert load("dataset=cora", f"dataset.url={server.url}", "data_dir=data").num_nodes == 2708
    assert len(server.requests) == 8


def test_commands_at_once_share_one_download(server):
    with ThreadPoolExecutor(4) as pool:
        fetched = list(
            pool.map(lambda _: download.fetch_files(Path("data"), server.url, CHECKSUMS), range(4))
        )
    assert [paths[0].read_bytes() for paths in fetched] == [CONTENT] * 4
    assert server.requests == ["/file"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("404", "answered 404"),
        ("stall", "stalled"),
        ("truncate", "broke off"),
        ("wrong bytes", "checksum|damaged"),
    ],
)
@pytest.mark.parametrize("kind", ["file", "zip", "tgz"])
def test_a_failed_download_leaves_nothing_and_can_be_retried(
    kind, fault, cause, server, monkeypatch
):
    server.files = {f"a.{each}": archive(each, {"top/file": CONTENT}) for each in ("zip", "tgz")}

    def fetch():
        if kind == "file":
            return download.fetch_files(Path("data"), server.url, CHECKSUMS)
        return download.fetch_archive(Path("data"), f"{server.url}/a.{kind}", ["file"])

    server.fault = fault
    with (
        monkeypatch.context() as patch,
        pytest.raises(MissingData, match=rf"(?s)({cause}).*in data .*file"),
    ):
        patch.setattr(download, "TIMEOUT_SECONDS", (5, 0.3 if fault == "stall" else 30))
        fetch()
    assert files_in("data") == []
    server.fault = None
    assert fetch()[0].read_bytes() == CONTENT


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_an_archive_cannot_write_outside_its_folder(kind, server, tmp_path):
    members = {
        "top/file": CONTENT,
        "top/../../../../escaped": b"x",
        str(tmp_path / "absolute"): b"x",
    }
    server.files = {f"a.{kind}": archive(kind, members)}
    try:
        download.fetch_archive(Path("data/set"), f"{server.url}/a.{kind}", ["file"])
    except MissingData:
        assert kind == "tgz"
    assert all(path.is_relative_to("data/set") for path in Path().rglob("*") if path.is_file())


def test_a_tar_archive_needs_no_filter_and_makes_no_links(server, monkeypatch):
    def extractall(self, path=".", members=None, *, numeric_owner=False):
        raise AssertionError("Python 3.11.3 would follow the archive's links.")

    monkeypatch.setattr(tarfile.TarFile, "extractall", extractall)
    buffer = io.BytesIO()
    link, file = tarfile.TarInfo("top/link"), tarfile.TarInfo("top/link/file")
    link.type, link.linkname, file.size = tarfile.SYMTYPE, str(Path.cwd()), len(CONTENT)
    with tarfile.open(fileobj=buffer, mode="w:gz") as tarred:
        tarred.addfile(link)
        tarred.addfile(file, io.BytesIO(CONTENT))
    server.files = {"a.tgz": buffer.getvalue()}
    (path,) = download.fetch_archive(Path("set"), f"{server.url}/a.tgz", ["link/file"])
    assert path.read_bytes() == CONTENT and not Path("file").exists()


def test_linqs_downloads_its_archive(server):
    members = {
        "cora/cora.content": b"x9\t1\t0\tA\n007\t0\t1\tB\n",
        "cora/cora.cites": b"x9\t007\nx9\tgone\n",
    }
    server.files = {"cora.tgz": archive("tgz", members)}
    graph = load(
        "dataset=linqs",
        f"dataset.url={server.url}/cora.tgz",
        "data_dir=data",
        "dataset.undirected=false",
    )
    assert (graph.ids.tolist(), graph.classes, graph.degrees.tolist()) == (
        ["x9", "007"],
        ["A", "B"],
        [1, 0],
    )


def test_a_certificate_that_cannot_be_verified_is_refused(server, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    plain = server.get_request
    server.get_request = lambda: (context.wrap_socket(plain()[0], server_side=True), ("", 0))
    url = server.url.replace("http:", "https:")
    with pytest.raises(MissingData, match="certificate could not be verified"):
        download.fetch_files(Path("data"), url, CHECKSUMS)
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "authority.pem")
    assert download.fetch_files(Path("data"), url, CHECKSUMS)[0].read_bytes() == CONTENT


def test_offline_says_which_files_go_where(server, command):
    server.shutdown()
    server.server_close()
    output = command("dataset=cora", f"dataset.url={server.url}", "data_dir=data", status=1)
    assert str(Path("data/Planetoid/Cora/raw").absolute()) in output and "ind.cora.allx" in output
    assert not Path("outputs").exists()


def test_a_benchmark_is_kept_only_with_its_pinned_checksum(server, real):
    name = "chameleon_filtered.npz"
    content = (real("Heterophilous") / "chameleon_filtered/raw" / name).read_bytes()
    words = "dataset=chameleon", f"dataset.url={server.url}/{name}", "data_dir=data"
    server.files = {name: content + b"\0"}
    with pytest.raises(MissingData, match="published checksum"):
        load(*words)
    assert files_in("data") == []
    server.files = {name: content}
    assert load(*words).num_nodes == 890
    assert Path("data/Heterophilous/chameleon_filtered/raw", name).exists()


def test_luos_split_is_downloaded_only_when_it_is_asked_for(server, real):
    server.files = {
        path.name: path.read_bytes() for path in (real("Amazon") / "Photo/raw").iterdir()
    }
    graph, split = "amazon_electronics_photo.npz", "amazon-photo_split.npz"
    urls = f"dataset.url={server.url}/{graph}", f"dataset.split_url={server.url}/{split}"
    assert load("dataset=photo", *urls, "data_dir=data").splits is None
    assert server.requests == [f"/{graph}"]
    assert len(load("dataset=photo", *urls, "data_dir=data", "split=luo2024").splits) == 1
    assert server.requests == [f"/{graph}", f"/{split}"]
