import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PACKAGES = ["amr_sarcasm", "hub_cards", "modeling_amr", "tokenization"]
EXTRAS = {
    "onnx": ["onnx>=1.20,<2", "onnxruntime>=1.24,<2", "onnxscript>=0.6,<1"],
    "app": ["gradio>=6,<7"],
    "dev": ["build", "hypothesis", "mypy", "playwright", "pytest", "pytest-xdist", "ruff", "setuptools>=77"],
}

setup(
    name="amr-sarcasm",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "amr_sarcasm/__init__.py").read_text())[0],
    description="The Attentional Multi-Reading sarcasm detector, as a native transformers model",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=[pattern for name in PACKAGES for pattern in (name, f"{name}.*")]),
    package_data={"": ["py.typed"], "modeling_amr": ["pretrained/*"], "hub_cards": ["templates/*"]},
    install_requires=[
        "accelerate>=1.16,<2",
        "chardet>=7.8,<8",
        "datasets>=5.2,<6",
        "evaluate>=0.4.6,<1",
        "filelock>=3.12",
        "huggingface-hub>=2.9,<3",
        "ijson>=3.3,<4",
        "joblib>=1.4",
        "matplotlib>=3.9,<4",
        "numpy>=2,<3",
        "openpyxl>=3.1,<4",
        "pyarrow>=21",
        "safetensors>=0.8",
        "scikit-learn>=1.5,<2",
        "scipy>=1.13,<2",
        "tokenizers>=0.23,<1",
        "torch>=2.13,<3",
        "tqdm>=4.66",
        "transformers>=5.27,<6",
        "zstandard>=0.23",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["amr = amr_sarcasm.cli:main"]},
)
