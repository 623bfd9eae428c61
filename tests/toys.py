"""Toy-sized uses of fairseq's commands, and of the tasks as a library."""

from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from tests.commands import USER_DIR, run
from zp_dc_fairseq.hooks import mend_host
from zp_dc_fairseq.host.checkpoints import read_checkpoint

mend_host()

PLUGIN = ["--user-dir", USER_DIR]
ZP = [*PLUGIN, *"--task zp_augmented_translation -s ja -t en".split()]
DC = [*PLUGIN, *"--task clause_reorder -s en -t ja".split()]
OPTIMISER = (
    "--optimizer adam --lr 0.005 --lr-scheduler inverse_sqrt --warmup-updates 30 --max-tokens 500 "
    "--no-epoch-checkpoints --num-workers 0 --log-format json --distributed-world-size 1"
).split()
TRANSFORMER = (
    "--arch transformer --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 "
    "--encoder-ffn-embed-dim 64 --encoder-attention-heads 2 --decoder-attention-heads 2 --dropout 0"
).split()
SHARED = [*TRANSFORMER, "--share-all-embeddings"]
LSTM = (
    "--arch lstm --encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16".split()
)


def train_command(data, folder, updates, *flags, model=SHARED, gpu=False):
    own = ["--save-dir", folder, "--max-update", updates, *([] if gpu else ["--cpu"])]
    return ("fairseq-train", [data, *PLUGIN, *model, *OPTIMISER, *own], *flags)


def train(data, folder, updates, *flags, **how):
    done = run(*train_command(data, folder, updates, *flags, **how))
    (folder / "train.log").write_text(done.log, encoding="utf-8")
    return folder / "checkpoint_last.pt"


def log_of(checkpoint):
    return (checkpoint.parent / "train.log").read_text(encoding="utf-8")


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode("utf-8"))
    return path


def read(path):
    return path.read_bytes().decode("utf-8").split("\n")[:-1]


def with_test_split(data, folder, sources, targets=None, languages=("en", "ja")):
    """A data folder with `data`'s vocabulary and these lines as its test split."""
    write_lines(folder / f"raw.{languages[0]}", sources)
    write_lines(folder / f"raw.{languages[1]}", targets or ["1"] * len(sources))
    run(
        f"zp-dc prepare -s {languages[0]} -t {languages[1]}",
        ["--test", folder / "raw", "--out", folder / "data", "--srcdict", data / "dict.en.txt"],
        ["--sentencepiece-model", data / "sentencepiece.bpe.model"],
    )
    return folder / "data"


def make_config(data, *flags):
    argv = [data, *TRANSFORMER, *OPTIMISER]
    for part in flags:
        argv += part.split() if isinstance(part, str) else part
    args = options.parse_args_and_arch(options.get_training_parser(), list(map(str, argv)))
    return convert_namespace_to_omegaconf(args)


def make_task(data, *flags):
    return tasks.setup_task(make_config(data, *flags).task)


def weights(checkpoint):
    return read_checkpoint(str(checkpoint)).weights


def same_weights(first, second):
    first, second = weights(first), weights(second)
    return first.keys() == second.keys() and all(first[k].equal(second[k]) for k in first)
