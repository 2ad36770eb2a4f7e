"""Compute the embeddings of images or texts with a pretrained model from `transformers`.

A hash of this file names cached embeddings, so an edit to its code makes them stale.
"""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from robust_sgd.inputs.images import opened

SIDE, MOST_TOKENS = 256, 512
SAFELY = {"trust_remote_code": False, "local_files_only": True}


class Embedder:
    """A frozen model with its preprocessing. Several threads may call it at once."""

    def __init__(self, folder: Path, for_texts: bool, device: str) -> None:
        reader: Any = transformers.AutoTokenizer if for_texts else transformers.AutoImageProcessor
        self.prepare = reader.from_pretrained(folder, **SAFELY)
        model, loading = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **SAFELY
        )
        # Weights that the files lack are drawn at random. A classifier's files lack the pooler.
        self.is_pooled = not loading["missing_keys"]
        if missing := [name for name in loading["missing_keys"] if "pooler" not in name]:
            raise ValueError(f"its files lack the weights {min(missing)}")
        part = "text_model" if for_texts else "vision_model"  # of a model for both, such as CLIP
        self.model, self.device = getattr(model, part, model).to(device).eval(), device
        self.for_texts, self.tokenising = for_texts, threading.Lock()
        # Matrix products in bfloat16 are twice as fast with these instructions, and slow without.
        self.in_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    @torch.inference_mode()
    def __call__(self, items: Sequence[Any]) -> NDArray[np.float32]:
        with torch.autocast("cpu", enabled=self.in_bfloat16):
            embeddings = self.of_texts(items) if self.for_texts else self.of_images(items)
        return np.asarray(embeddings.flatten(1).float().cpu())

    def of_texts(self, texts: Sequence[str]) -> Any:
        """The mean of each text's token embeddings."""
        length = min(MOST_TOKENS, self.prepare.model_max_length)
        with self.tokenising:
            batch = self.prepare(
                list(texts), padding=True, truncation=True, max_length=length, return_tensors="pt"
            ).to(self.device)
        is_token = batch["attention_mask"].unsqueeze(2)
        return (self.model(**batch).last_hidden_state * is_token).sum(1) / is_token.sum(1)

    def of_images(self, pictures: Sequence[Any]) -> Any:
        """The model's pooled output, or else the embedding of its class token."""
        images = [opened(each, SIDE) for each in pictures]
        output = self.model(**self.prepare(images, return_tensors="pt").to(self.device))
        pooled = output.get("pooler_output") if self.is_pooled else None
        return output.last_hidden_state[:, 0] if pooled is None else pooled
