import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PACKAGES = ["amr_sarcasm", "hub_cards", "modeling_amr", "tokenization"]
SCORING = [line for line in (HERE / "requirements-scoring.txt").read_text().splitlines() if not line.startswith("#")]
EXTRAS = {
    "onnx": [],  # ONNX Runtime comes with every install
    "app": ["gradio>=6,<7"],
    "dev": [
        *("build", "hypothesis", "mypy", "playwright", "pytest", "pytest-xdist", "ruff", "setuptools>=77"),
        *("captum", "onnx", "onnxscript", "pyspark", "ray[data]", "shap"),  # what tests and benchmarks run against
        "zstandard",  # for release 0.1.0, which a benchmark times
    ],
}

setup(
    name="amr-sarcasm",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "amr_sarcasm/__init__.py").read_text())[0],
    description="The Attentional Multi-Reading sarcasm detector, as a native transformers model",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=[pattern for name in PACKAGES for pattern in (name, f"{name}.*")]),
    package_data={"": ["py.typed"], "modeling_amr": ["pretrained/*", "teacher/*"], "hub_cards": ["templates/*"]},
    install_requires=[
        *SCORING,
        "accelerate>=1.16,<2",
        "aiohttp>=3.9",
        "datasets>=5.2,<6",
        "evaluate>=0.4.6,<1",
        "filelock>=3.12",
        "huggingface-hub>=2.9,<3",
        "ijson>=3.3,<4",
        "matplotlib>=3.9,<4",
        "peft>=0.22,<1",
        "pyarrow>=21",
        "scikit-learn>=1.10,<2",
        "scipy>=1.13,<2",
        "torch>=2.13,<3",
        "transformers>=5.27,<6",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["amr = amr_sarcasm.cli:main"]},
)
