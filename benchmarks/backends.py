"""sentence-transformers in its fastest documented forms for a CPU.

These pin older libraries, so this file runs as a script in the Python that PEER_PYTHON names.
`make bench` builds that environment from benchmarks/peers.txt.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

BATCHES, ALONE = (4, 16), 20


def asked(task: str, **given):
    """What a function of this file returns in the peers' Python."""
    command = [os.environ.get("PEER_PYTHON", sys.executable), "-P", __file__, task]
    done = subprocess.run(command, input=json.dumps(given), text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"{done.stderr}\n{__doc__}")
    return json.loads(done.stdout.splitlines()[-1])


def timings(predict, texts) -> list[float]:
    """Seconds for the texts, and milliseconds for one alone. By this process's own CPU time."""
    predict(texts[:16])
    started = time.process_time()
    predict(texts)
    middle = time.process_time()
    for text in texts[:ALONE]:
        predict([text])
    return [middle - started, 1000 * (time.process_time() - middle) / ALONE]


def forms(encoder: str, sets: dict[str, list[str]], threads: int):
    import onnxruntime
    from sentence_transformers import (
        SentenceTransformer,
        export_dynamic_quantized_onnx_model,
        export_static_quantized_openvino_model,
    )

    yield "float32", SentenceTransformer(encoder, device="cpu")
    options, folder = onnxruntime.SessionOptions(), tempfile.mkdtemp()
    options.intra_op_num_threads = threads
    exported = SentenceTransformer(encoder, backend="onnx")
    exported.save(folder)
    kind = "avx512_vnni" if "avx512_vnni" in Path("/proc/cpuinfo").read_text() else "avx2"
    export_dynamic_quantized_onnx_model(exported, kind, folder, file_suffix="int8")
    own = {"file_name": "onnx/model_int8.onnx", "session_options": options}
    yield "int8 ONNX", SentenceTransformer(folder, backend="onnx", model_kwargs=own)
    own = {"ov_config": {"INFERENCE_NUM_THREADS": threads}}
    exported = SentenceTransformer(encoder, backend="openvino", model_kwargs=own)
    yield "OpenVINO", exported
    exported.save(folder)
    rows = Path(tempfile.mkdtemp(), "train.jsonl")
    texts = [text for own in sets.values() for text in own[-30:]]
    rows.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    source = {"dataset_name": str(rows.parent), "dataset_config_name": "default"}
    source |= {"dataset_split": "train", "column_name": "text"}
    export_static_quantized_openvino_model(exported, None, folder, **source)
    own = {
        "ov_config": {"INFERENCE_NUM_THREADS": threads},
        "file_name": "openvino/openvino_model_qint8_quantized.xml",
    }
    yield "int8 OpenVINO", SentenceTransformer(folder, backend="openvino", model_kwargs=own)


def encoding(encoder: str, sets: dict[str, list[str]], threads: int):
    """Each form's seconds for each set, at the better batch size."""
    found = {name: {} for name in sets}
    for form, body in forms(encoder, sets, threads):
        for name, texts in sets.items():
            body.encode(texts[:16])
            moments = [time.perf_counter()]
            for size in BATCHES:
                body.encode(texts, batch_size=size)
                moments.append(time.perf_counter())
            found[name][form] = min(after - before for before, after in pairwise(moments))
    return found


def predicting(encoder: str, sets: dict[str, list[str]]):
    """SetFit's `timings` for each form and set, on one core."""
    from setfit import SetFitModel
    from sklearn.linear_model import LogisticRegression

    found = {name: {} for name in sets}
    for form, body in forms(encoder, sets, 1):
        head = LogisticRegression().fit(body.encode(list("abcdefghijkl")), [*range(6)] * 2)
        predict = partial(SetFitModel(body, head).predict, as_numpy=True)
        for name, texts in sets.items():
            runs = (timings(partial(predict, batch_size=size), texts) for size in BATCHES)
            found[name][form] = min(runs)
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.load(sys.stdin))))
