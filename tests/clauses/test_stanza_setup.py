import json

import pytest

from zp_dc_fairseq.clauses.parsers.stanza_parser import StanzaParser, usable_gpus
from zp_dc_fairseq.errors import UserError

# An old Stanza listed a language's default models, and had no "packages".
OLD = {"en": {"default_processors": {"tokenize": "ewt"}, "tokenize": {"ewt": {}}}}


@pytest.mark.parametrize("resources", [json.dumps(OLD), '{"en": '])
def test_an_old_or_damaged_resources_file_gives_the_command(tmp_path, resources):
    pytest.importorskip("stanza")
    (tmp_path / "resources.json").write_text(resources)
    with pytest.raises(UserError, match="stanza.download"):
        StanzaParser(str(tmp_path), use_gpu=False, workers=1)


def test_workers_keep_to_their_ranks_gpu_or_spread_over_all():
    assert usable_gpus(current=2, count=4, is_rank=True) == [2]
    assert usable_gpus(current=2, count=4, is_rank=False) == [2, 3, 0, 1]
