"""Faster kernels for training a small model on a CPU. fairseq has no flags for them.

Python runs this file at start-up when its folder is on PYTHONPATH.
"""

import os

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages for each batch's logits

import torch  # noqa: E402

if not torch.cuda.is_available():
    # Sends products to oneDNN, which unlike MKL uses AVX-512 on AMD's processors too.
    torch.set_float32_matmul_precision("medium")
    # This switch governs the CPU's kernel as well, which is slow on short sentences.
    torch.backends.cuda.enable_flash_sdp(False)
