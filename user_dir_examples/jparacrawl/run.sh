#!/usr/bin/env bash
# Usage: run.sh ja-en|en-ja DEV_CORPUS TEST_CORPUS FOLDER [more zp-dc trial flags]
set -euo pipefail
direction=$1 dev=$2 test=$3 folder=$4
size=${SIZE:-base}
release=${RELEASE:-https://www.kecl.ntt.co.jp/icl/lirg/jparacrawl/release/3.0}

# Usage: fetch PATH_IN_RELEASE FOLDER_THAT_IT_HOLDS
fetch() {
  [ -d "$folder/$direction/$2" ] && return
  rm -rf "$folder/part"
  mkdir -p "$folder/part" "$folder/$direction"
  curl --fail --location "$release/$1" | tar -xz -C "$folder/part"
  mv "$folder/part/$2" "$folder/$direction"
  rm -r "$folder/part"
}
fetch "pretrained_models/$direction/$size.tar.gz" "$size"
fetch spm_models/en-ja_spm.tar.gz enja_spm_models

model=$folder/$direction/$size
zp-dc trial "$model" --path "$model/$size.pretrain.pt" -s "${direction%-*}" -t "${direction#*-}" \
  --valid "$dev" --test "$test" --out "$folder/trial-$direction-$size" "${@:5}"
