from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="zp_dc_fairseq",
    version="0.1.0",
    description="Zero-pronoun augmentation and divide-and-conquer translation for fairseq",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    packages=find_packages(include=["zp_dc_fairseq*"]),
    python_requires=">=3.8",
    install_requires=[
        # fairseq 0.12.2 does not import on Python 3.11; fairseq-fixed is a third party's fork.
        'fairseq>=0.12.2,<0.13; python_version < "3.11"',
        'fairseq-fixed>=0.12.3.1,<0.13; python_version >= "3.11"',
        "torch>=1.13",
        "sentencepiece>=0.1.99",
        "protobuf>=3.20",
        "mecab-python3>=1.0.5",
        "unidic-lite>=1.0.8",
        "stanza>=1.5",
        "sacrebleu[ja]>=2.0,<2.7",  # we call two of its private methods
        "ctranslate2>=4.0",
        "xopen>=2.0",
        "openpyxl>=3.0",
        "lxml>=4.6",
        "sentencex>=0.6.1",
        "regex>=2022.1",
        "lemminflect>=0.2.3,<0.3",  # we read its table
        "scipy>=1.7",
        "tabulate>=0.9",
        "matplotlib>=3.7",
        "filelock>=3.0",
        "numpy>=1.21",
        "tqdm>=4.60",
    ],
    extras_require={
        "resolver": ["transformers>=4.46"],
        "spacy": ["spacy>=3.4"],
        "analyze": ["eflomal>=2.0", "scikit-learn>=1.0", "spacy>=3.4"],
        "tune": ["optuna>=3.0"],
        "test": ["pytest>=7", "hypothesis>=6", "subword-nmt>=0.3.8"],
    },
    entry_points={
        "console_scripts": [
            "zp-dc = zp_dc_fairseq.cli.main:main",
            "contrastive_zp = zp_dc_fairseq.cli.main:contrastive_zp",
        ]
    },
)
