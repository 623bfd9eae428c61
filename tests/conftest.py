import http.server
import os
import sys
import threading
from pathlib import Path

# Before torch loads: toy models are fastest on one thread, and their results repeatable.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from tests.commands import ROOT, run  # noqa: E402
from tests.toys import DC, ZP, train  # noqa: E402
from zp_dc_fairseq.workflows.sample import write_sample  # noqa: E402

pytest_plugins = ["tests.toy_resolver"]

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


class _Refuser(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    do_HEAD = do_GET


@pytest.fixture(scope="session", autouse=True)
def sealed(tmp_path_factory):
    """No test touches the user's cache, and Stanza's downloads go to a server that tells."""
    server = http.server.HTTPServer(("127.0.0.1", 0), _Refuser)
    server.asked = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    os.environ.update(
        ZP_DC_CACHE=str(tmp_path_factory.mktemp("cache")),
        STANZA_RESOURCES_URL=address,
        STANZA_MODEL_URL=address + "/{filename}",
        STANZA_RESOURCES_DIR=str(tmp_path_factory.mktemp("no-stanza-model")),
    )
    yield
    server.shutdown()
    assert server.asked == []


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the corpora and the small Stanza model in ../shared")
    return folder


@pytest.fixture(scope="session")
def stanza_model(shared):
    # An older Stanza misreads this model's tags.
    pytest.importorskip("stanza", minversion="1.15")
    return shared / "models/stanza-small"


@pytest.fixture(scope="session")
def spacy_model():
    spacy = pytest.importorskip("spacy")
    model = os.environ.get("SPACY_MODEL", "en_core_web_sm")
    if not (Path(model).is_dir() or spacy.util.is_package(model)):
        pytest.skip("needs spaCy's en_core_web_sm, installed or named in SPACY_MODEL")
    return model


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder, train=600, held_out=21)
    return folder


@pytest.fixture(scope="session")
def data(sample):
    splits = [part for s in ("train", "valid", "test") for part in (f"--{s}", sample / s)]
    run("zp-dc prepare -s ja -t en --vocab-size 200", splits, "--out", sample / "data")
    return sample / "data"


@pytest.fixture(scope="session")
def little(sample, data, tmp_path_factory):
    """21 pairs in each split, with the vocabulary of `data`."""
    folder = tmp_path_factory.mktemp("little")
    splits = ["--train", sample / "valid", "--valid", sample / "test", "--test", sample / "test"]
    reuse = [
        "--sentencepiece-model",
        data / "sentencepiece.bpe.model",
        "--srcdict",
        data / "dict.en.txt",
    ]
    run("zp-dc prepare -s ja -t en --out", folder, splits, reuse)
    return folder


@pytest.fixture(scope="session")
def stock(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("stock"), 150, "-s ja -t en")


@pytest.fixture(scope="session")
def augmented(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("augmented"), 300, ZP)


@pytest.fixture(scope="session")
def model1(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("model1"), 300, "-s en -t ja")


@pytest.fixture(scope="session")
def model2(data, model1, tmp_path_factory):
    flags = "--dc-parser rules --dc-nbest 2 --max-source-positions 96 --dc-model1"
    return train(data, tmp_path_factory.mktemp("model2"), 100, DC, flags, model1)
