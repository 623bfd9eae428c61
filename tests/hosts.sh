#!/usr/bin/env bash
# Build the other fairseq hosts under .hosts, install the plugin into each as docs/how-to/install.md
# says, and run the tests there. `make test` covers fairseq-fixed on the default Python.
# Without --short, the demo also runs from a wheel or a git URL of the last commit.
# Usage: hosts.sh [--short] [HOST...]
set -euo pipefail
cd "$(dirname "$0")/.."
selection=(tests)
if [ "${1:-}" = --short ]; then
  # Train, resume, generate and score, with both tasks; what other hosts wrote; our own search
  short="(resume and not tune and not ranks) or three_ways or scores_equal"
  selection=(tests/end_to_end tests/stored tests/decoding -k "$short or stored or only_args or oracle or learns_as")
  shift
fi
hosts=${*:-conda-0.12.3 pypi-0.12.2 python-3.12}

build() {
  local create=(micromamba create --quiet --yes --channel conda-forge --prefix "$prefix")
  case $1 in
    conda-0.12.3)
      "${create[@]}" python=3.10 fairseq=0.12.3 'pytorch=*=cpu*' pip setuptools wheel ;;
    pypi-0.12.2)
      "${create[@]}" python=3.8 'pytorch=2.3*=cpu*' 'pip<24.1' setuptools wheel
      pip --no-deps fairseq==0.12.2
      pip 'hydra-core<1.1' 'omegaconf<2.1' 'numpy<1.24' bitarray cffi cython regex sacrebleu tqdm ;;
    python-3.12)
      "${create[@]}" python=3.12 'pytorch=*=cpu*' pip setuptools wheel cython
      pip --no-deps --no-build-isolation fairseq-fixed==0.12.3.1
      pip hydra-core==1.3.2 omegaconf==2.3.0 bitarray cffi regex sacrebleu scikit-learn tqdm ;;
    *) echo "No such host: $1" >&2; exit 2 ;;
  esac
}
pip() { "$prefix/bin/python" -m pip install --quiet --no-warn-conflicts --root-user-action ignore "$@"; }
versions() { "$prefix/bin/python" -m pip list --format freeze | grep -iE '^(fairseq|torch)(.fixed)?='; }

installed_demo() (
  package=git+file://$PWD
  elsewhere=$(mktemp -d)
  trap 'rm -rf "$elsewhere"' EXIT
  cd "$elsewhere"
  if [ "$1" != pypi-0.12.2 ]; then
    "$prefix/bin/python" -m pip wheel --quiet --no-deps --no-build-isolation "$package"
    package=$(echo ./*.whl)
  fi
  pip --no-deps --force-reinstall "$package"
  [[ $("$prefix/bin/zp-dc" user-dir) = */site-packages/* ]]
  "$prefix/bin/zp-dc" demo | grep 'such translations equal'
)

for host in $hosts; do
  prefix=$PWD/.hosts/$host
  if [ ! -e "$prefix/built" ]; then
    rm -rf "$prefix"
    build "$host"
    touch "$prefix/built"
  fi
  before=$(versions)
  pip sentencepiece mecab-python3 unidic-lite 'sacrebleu[ja]>=2,<2.7' filelock \
    protobuf xopen openpyxl scipy sentencex lemminflect matplotlib
  if [ "${selection[0]}" = tests ]; then
    installed_demo "$host"
    pip stanza ctranslate2 optuna
  fi
  pip --no-deps --no-build-isolation --editable .
  pip pytest hypothesis subword-nmt
  [ "$(versions)" = "$before" ]
  echo "== $host:" $before
  "$prefix/bin/python" -m pytest -q "${selection[@]}"
done
