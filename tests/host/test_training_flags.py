import argparse

import pytest
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models.transformer import TransformerConfig
from omegaconf import OmegaConf

from tests.toys import LSTM, make_config
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, plain_config
from zp_dc_fairseq.host.training_flags import TrainingFlags, parse_training_flags


def inherited(config, *overrides):
    flags = TrainingFlags(Checkpoint("M.pt", {"cfg": config}), overrides)
    return flags, parse_training_flags(flags.flags)[1]


@pytest.mark.parametrize(
    "flags",
    [
        # The decoder's width is the bare default, and not what the encoder's would give it.
        "--decoder-embed-dim 512 --activation-fn gelu --no-scale-embedding",
        "--arch transformer_iwslt_de_en --share-all-embeddings --attention-dropout 0.2",
        "--adam-betas (0.9,0.98) --weight-decay 0.01 --clip-norm 5 --max-source-positions 200",
        "--criterion label_smoothed_cross_entropy --label-smoothing 0.2 --sentence-avg",
        "--optimizer nag --momentum 0.5 --truncate-source",
    ],
)
def test_the_flags_give_the_checkpoints_config_again(flags):
    config = make_config("data", flags)
    again = convert_namespace_to_omegaconf(inherited(config)[1])
    for group in ("optimizer", "criterion", "task"):
        ours, theirs = plain_config(again[group]), plain_config(config[group])
        differing = {name for name in theirs if str(ours[name]) != str(theirs[name])}
        assert differing <= {"lr", "data"}
    ours, theirs = (TransformerConfig.from_namespace(x.model) for x in (again, config))
    assert ours == theirs and again.optimization.clip_norm == config.optimization.clip_norm


def test_another_architecture():
    trained = parse_training_flags([*LSTM, "--optimizer", "sgd", "--encoder-bidirectional"])[1]
    flags, args = inherited(convert_namespace_to_omegaconf(trained))
    assert (args.arch, args.encoder_embed_dim, args.encoder_bidirectional) == ("lstm", 16, True)
    assert flags.batch.max_tokens == 4096


def test_a_hydra_config():
    config = OmegaConf.create(
        {
            "model": {"_name": "transformer", "encoder": {"layers": 3}, "decoder": {"layers": 1}},
            "optimizer": {"_name": "adam", "adam_betas": [0.9, 0.98]},
            "optimization": {"lr": [0.002], "update_freq": [2]},
            "dataset": {"max_tokens": 900},
            "distributed_training": {"distributed_world_size": 8},
        }
    )
    flags, args = inherited(config)
    assert (args.encoder_layers, args.decoder_layers, args.adam_betas) == (3, 1, "[0.9, 0.98]")
    assert flags.peak_rate == 0.002
    assert (args.max_tokens, args.update_freq, args.distributed_world_size) == (900, [16], 1)


def test_an_override_wins_and_brings_its_own_defaults():
    config = make_config("data", "--adam-betas (0.9,0.98) --encoder-embed-path gone.vec")
    flags, args = inherited(config, "--optimizer=sgd", "--dropout", "0.3")
    assert (args.optimizer, args.dropout, args.encoder_embed_path) == ("sgd", 0.3, None)
    assert flags.flags.count("--dropout") == 1 and "--adam-betas" not in flags.flags


def test_an_optimiser_of_another_package_can_be_replaced():
    model = argparse.Namespace(arch="transformer", optimizer="mine", lr=[0.01])
    with pytest.raises(UserError, match="invalid choice: 'mine'"):
        inherited({"model": model})
    assert inherited({"model": model}, "--optimizer", "adam")[1].optimizer == "adam"
