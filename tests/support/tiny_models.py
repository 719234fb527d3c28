"""Models that are small enough to make in a test, in the files that Hugging Face would give."""

import json

import pytest

WIDTH, HEADS = 32, 2
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def make_roberta(folder, meanings, *, layers):
    """The words in one string of `meanings` share a vector. The result is the weights, which are random."""
    pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this system")
    import numpy as np
    from safetensors.numpy import save_file

    random, weights = np.random.default_rng(0), {}

    def add(name, *shape):
        weights[f"{name}.weight"] = random.normal(0, shape[-1] ** -0.5, shape) + (len(shape) == 1)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]) * bool(layers)

    words = {word: row for row, each in enumerate(meanings) for word in each.split()}
    vocabulary = {word: n for n, word in enumerate([*SPECIAL, *words])}
    table = random.normal(size=(len(meanings), WIDTH))[[*words.values()]]
    tables = {"word": np.vstack([np.zeros((len(SPECIAL), WIDTH)), table])}
    # With no layers, a text's vector is only the sum of its known words.
    tables["position"], tables["token_type"] = (
        random.normal(size=(n, WIDTH)) * bool(layers) for n in (514, 1)
    )
    weights |= {f"roberta.embeddings.{name}_embeddings.weight": each for name, each in tables.items()}
    add("roberta.embeddings.LayerNorm", WIDTH)
    for layer in (f"roberta.encoder.layer.{n}" for n in range(layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{layer}.attention.{name}", WIDTH, WIDTH)
        add(f"{layer}.intermediate.dense", 2 * WIDTH, WIDTH)
        add(f"{layer}.output.dense", WIDTH, 2 * WIDTH)
        add(f"{layer}.attention.output.LayerNorm", WIDTH)
        add(f"{layer}.output.LayerNorm", WIDTH)
    add("classifier.dense", WIDTH, WIDTH)
    add("classifier.out_proj", 1, WIDTH)
    folder.mkdir()
    save_file({name: each.astype(np.float32) for name, each in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "xlm-roberta", "hidden_act": "gelu", "pad_token_id": 1, "layer_norm_eps": 1e-5}
    config |= {"num_hidden_layers": layers, "num_attention_heads": HEADS}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
        | {"trim_offsets": True, "add_prefix_space": False},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights
