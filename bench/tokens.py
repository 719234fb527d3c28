"""The token estimate beside the real o200k count, on texts that it was not fitted to.

`--fit` first rewrites trotline/paging/token_costs.bin from the other two thirds of the texts.

It needs Node.js. The figures are averages over samples of 300 tokens. Artificial repeats such as
"inginging" can be underestimated by half.
"""

import sys
import time
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from bench import token_samples
from bench.report import Report

COSTS = Path(__file__).parents[1] / "trotline/paging/token_costs.bin"
SAMPLE_TOKENS = 300
UNITS = 64
MARGIN = 1.13
# Kinds that vary more, or of which there are few samples.
WIDER_MARGINS = dict.fromkeys([*token_samples.LANGUAGES, "numbers"], 1.18) | {
    "German": 1.16,
    "Chinese": 1.15,
    "compact JSON": 1.17,
}
SHORTFALL_PENALTY = 40
# Kinds whose waste costs users the most.
EMPHASIS = {"English": 6, "compact JSON": 3, "web pages as Markdown": 8}

Sample = tuple[str, list[bytes]]


def samples() -> tuple[list[Sample], list[Sample]]:
    """Runs of real tokens with their kind, to fit and to judge. No text is in both."""
    tokenizer, fitted, judged = token_samples.o200k(), [], []
    for kind, text in token_samples.texts():
        tokens = tokenizer.decode_tokens_bytes(tokenizer.encode_ordinary(text))
        for end in range(SAMPLE_TOKENS, len(tokens) + 1, SAMPLE_TOKENS):
            side = fitted if zlib.crc32(text.encode()) % 3 else judged
            side.append((kind, tokens[end - SAMPLE_TOKENS : end]))
    return fitted, judged


def fit_costs(fitted: list[Sample]) -> bytes:
    """Start from how often a token begins between two bytes, then adjust so that few samples fall short."""
    import numpy as np
    from scipy import optimize, sparse

    pairs, starts = [], []
    for _, tokens in fitted:
        data = np.frombuffer(b"\n" + b"".join(tokens), np.uint8).astype(np.int32)
        pairs.append(data[:-1] + 256 * data[1:])
        starts.append(pairs[-1][np.cumsum([0, *map(len, tokens[:-1])])])
    columns = np.concatenate(pairs)
    seen = np.bincount(columns, minlength=65536)
    # A pair that was never seen costs a whole token, which is the most that a byte can.
    prior = MARGIN * (np.bincount(np.concatenate(starts), minlength=65536) + 2) / (seen + 2)
    rows = np.repeat(np.arange(len(pairs)), list(map(len, pairs)))
    used = np.flatnonzero(seen)
    counts = sparse.csr_array((np.full(len(rows), 1 / SAMPLE_TOKENS), (rows, columns)), (len(pairs), 65536))
    counts, sizes = counts[:, used], Counter(kind for kind, _ in fitted)
    weights = np.array([100 * EMPHASIS.get(kind, 1) / sizes[kind] for kind, _ in fitted])
    margins = np.array([WIDER_MARGINS.get(kind, MARGIN) for kind, _ in fitted])
    scale = 1 / np.sqrt(counts.power(2).T @ weights + 0.02)

    def loss(step):
        error = counts @ (prior[used] + step * scale) - margins
        slope = error * np.where(error < 0, SHORTFALL_PENALTY * np.maximum(weights, 0.5), weights)
        pull = 0.02 * step * scale
        return slope @ error + pull @ (step * scale), 2 * (counts.T @ slope + pull) * scale

    # Whatever ends a text, a blank line after it costs at most one token.
    lowest, highest = np.full(65536, 1 / UNITS), np.full(65536, 2.0)
    highest[0x0A00:0x0B00] = 1 - 8 / UNITS
    lowest[0x0A0A] = highest[0x0A0A] = 8 / UNITS
    # No token holds more than three digits.
    lowest.reshape(256, 256)[0x30:0x3A, 0x30:0x3A] = 22 / UNITS
    bounds = optimize.Bounds((lowest - prior)[used] / scale, (highest - prior)[used] / scale)
    best = optimize.minimize(loss, np.zeros(len(used)), jac=True, bounds=bounds, options={"maxiter": 200})
    prior[used] += best.x * scale
    return np.round(np.clip(prior, lowest, highest) * UNITS).astype(np.uint8).tobytes()


def main() -> None:
    token_samples.install()
    fitted, judged = samples()
    if "--fit" in sys.argv:
        COSTS.write_bytes(fit_costs(fitted))
    judge(judged)


def judge(judged: list[Sample]) -> None:
    from trotline.paging.tokens import estimate_tokens

    ratios, report = defaultdict(list), Report()
    texts = [b"".join(tokens).decode(errors="ignore") for _, tokens in judged]
    started = time.process_time()
    for (kind, _), text in zip(judged, texts, strict=True):
        ratios[kind].append(estimate_tokens(text) / SAMPLE_TOKENS)
    print(f"{(time.process_time() - started) * 3e7 / len(''.join(texts).encode()):.2f} ms of CPU for 30 KB")
    for kind, each in ratios.items():
        short = mean(ratio < 1 for ratio in each)
        print(
            f"{kind:22} {len(each):5} texts  mean {mean(each):.2f}  least {min(each):.2f}  short {short:.1%}"
        )
    report.at_most("share of samples that fall short", mean(r < 1 for e in ratios.values() for r in e), 0.01)
    report.at_most("English, estimate over real", mean(ratios["English"]), 1.2)
    report.at_most("compact JSON, estimate over real", mean(ratios["compact JSON"]), 1.25)
    report.finish()


if __name__ == "__main__":
    main()
