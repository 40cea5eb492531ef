"""Texts a second on one core, against SetFit in its fastest documented forms for a CPU.

    python -m benchmarks.predict TUNED_MODEL [OTHER_MODEL ...]

SetFit gets the encoder of the exported `tuned` model. Its backends pin older libraries, so
PEER_PYTHON names a Python that has `setfit`, `sentence-transformers[onnx,openvino]`, `nncf` and
`torch<2.12`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BATCHES, ALONE = (4, 16), 40


def timings(predict, texts) -> list[float]:
    """Texts a second, and milliseconds for one text alone. By this process's own CPU time."""
    predict(texts[:16])
    started = time.process_time()
    predict(texts)
    middle = time.process_time()
    for text in texts[:ALONE]:
        predict([text])
    return [len(texts) / (middle - started), 1000 * (time.process_time() - middle) / ALONE]


def setfit_forms(encoder: str, texts: list[str]):
    import onnxruntime
    from sentence_transformers import (
        SentenceTransformer,
        export_dynamic_quantized_onnx_model,
        export_static_quantized_openvino_model,
    )

    options, folder = onnxruntime.SessionOptions(), tempfile.mkdtemp()
    options.intra_op_num_threads = 1
    exported = SentenceTransformer(encoder, backend="onnx")
    exported.save(folder)
    kind = "avx512_vnni" if "avx512_vnni" in Path("/proc/cpuinfo").read_text() else "avx2"
    export_dynamic_quantized_onnx_model(exported, kind, folder, file_suffix="int8")
    own = {"file_name": "onnx/model_int8.onnx", "session_options": options}
    yield "int8 ONNX", SentenceTransformer(folder, backend="onnx", model_kwargs=own)
    own = {"ov_config": {"INFERENCE_NUM_THREADS": 1}}
    yield (
        "OpenVINO",
        (exported := SentenceTransformer(encoder, backend="openvino", model_kwargs=own)),
    )
    exported.save(folder)
    rows = Path(tempfile.mkdtemp(), "train.jsonl")
    rows.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    source = {"dataset_name": str(rows.parent), "dataset_config_name": "default"}
    source |= {"dataset_split": "train", "column_name": "text"}
    export_static_quantized_openvino_model(exported, None, folder, **source)
    own = {
        "ov_config": {"INFERENCE_NUM_THREADS": 1},
        "file_name": "openvino/openvino_model_qint8_quantized.xml",
    }
    yield "int8 OpenVINO", SentenceTransformer(folder, backend="openvino", model_kwargs=own)


def peer(encoder: str, prefix: str) -> None:
    from setfit import SetFitModel
    from sklearn.linear_model import LogisticRegression

    sets = json.load(sys.stdin)
    for form, body in setfit_forms(
        encoder, [prefix + own[n] for own in sets.values() for n in range(-100, 0)]
    ):
        head = LogisticRegression().fit(body.encode(list("abcdefghijkl")), [*range(6)] * 2)
        model = SetFitModel(body, head)
        for name, texts in sets.items():
            texts = [prefix + text for text in texts]
            runs = [
                timings(
                    lambda own, n=n, m=model: m.predict(own, batch_size=n, as_numpy=True), texts
                )
                for n in BATCHES
            ]
            print(
                f"| SetFit, {form} | {name} | {max(runs)[0]:.0f} | {max(runs)[1]:.1f} |", flush=True
            )


def main(tuned: str, *others: str) -> None:
    import augbench
    from benchmarks.timing import drawn, row

    sets = {"questions": drawn("trec", 600), "paragraphs": drawn("dbpedia_14", 150)}
    row("Model", "Texts", "A second", "One alone, ms")
    for model in map(augbench.load, (*others, tuned)):
        for name, texts in sets.items():
            rate, alone = timings(model.predict, texts)
            row(model.card.classifier.name, name, f"{rate:.0f}", f"{alone:.1f}")
    python = os.environ.get("PEER_PYTHON", sys.executable)
    arguments = ["--peer", Path(tuned, "encoder"), model.card.encoder.prefix]
    subprocess.run(
        [python, "-P", __file__, *arguments], input=json.dumps(sets), text=True, check=True
    )


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    peer(*sys.argv[2:]) if sys.argv[1] == "--peer" else main(*sys.argv[1:])
