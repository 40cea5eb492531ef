"""GPUs and containers: against stand-ins for their drivers, and a real GPU where there is one."""

import json
import os
import shutil
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from augbench.classifiers import CLASSIFIERS
from augbench.classifiers.centroids import Centroids
from augbench.classifiers.stacked import Stack
from augbench.classifiers.tuned import Tuned
from augbench.common.errors import UserError
from augbench.engines import cpus, hardware
from augbench.engines.backbone import Backbone
from augbench.engines.encoder import Encoder
from augbench.engines.pretrained import Pretrained
from augbench.engines.settings import EncoderSettings
from tests import made
from tests.test_classifiers import NOTHING, fit_of, fitted, real_pool

GIGABYTE = 2**30
#: Without the cache that holds a process's choice.
choose_device = hardware.choose_device.__wrapped__


@pytest.fixture
def gpu():
    if hardware.choose_device("auto") != "cuda":
        pytest.skip("no GPU")


def pretend_gpus(monkeypatch, *gigabytes):
    """NVIDIA's driver returns 0, and writes its answer to the first argument."""

    def answering(answer):
        def call(target, *arguments):
            target.contents.value = answer(*arguments)
            return 0

        return call

    driver = SimpleNamespace(
        cuInit=lambda flags: 0,
        cuDeviceGetCount=answering(lambda: len(gigabytes)),
        cuDeviceTotalMem_v2=answering(lambda number: gigabytes[number] * GIGABYTE),
    )
    load = hardware.ctypes.CDLL
    monkeypatch.setattr(
        hardware.ctypes, "CDLL", lambda name: driver if name == "libcuda.so.1" else load(name)
    )
    monkeypatch.setattr(hardware, "version", lambda _: "2.16.0")


def test_a_gpu_that_torch_has_no_kernels_for_is_passed_over(monkeypatch, capsys):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution\nMore advice")

    pretend_gpus(monkeypatch, 8)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert choose_device("auto") == "cpu" and "no kernel image" in capsys.readouterr().err
    with pytest.raises(UserError, match=r"no kernel image .* execution\)\. Set `device: auto`"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("gigabytes", "device", "jobs"),
    [((8,), "cuda", 1), ((80, 24), "auto", 4), ((80,), "cpu", None), ((), "auto", None)],
)
def test_local_jobs_share_what_the_gpus_hold(tmp_path, monkeypatch, gigabytes, device, jobs):
    from snakemake.cli import parse_args

    from augbench.cli import launch

    given = []
    pretend_gpus(monkeypatch, *gigabytes)
    monkeypatch.setattr(launch, "_snakemake", lambda *arguments: given.extend(arguments[2]) or 1)
    file = made.write_study(tmp_path, datasets={"trec": {}}, device=device)
    launch.run_study(file, None, 2, False, ["a-target"])
    _, parsed = parse_args(given)
    assert parsed.targets == ["a-target"]
    assert {name: own.value for name, own in parsed.resources.items()}.get("gpu") == jobs


def test_batches_follow_the_gpus_free_memory(tiny_bert, monkeypatch):
    engine, budgets = Backbone(tiny_bert, "float32", "cpu"), []
    engine.hidden([[2, 3]])
    engine.device = "cuda"
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda: 0)
    for free in (0, 10**7, 10**8, 10**11, 10**12):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda free=free: (free, 10**12))
        budgets.append(engine.token_budget(100))
    assert 1 == budgets[0] < budgets[1] < budgets[2] < budgets[3] == budgets[4]


def cramp(monkeypatch, kind, method, too_much):
    """The method runs out of memory, after doing its work, whenever it is given too much."""
    whole, failures = getattr(kind, method), []

    def cramped(self, *arguments):
        result = whole(self, *arguments)
        if too_much(*arguments):
            failures.append(arguments)
            raise torch.OutOfMemoryError("CUDA out of memory")
        return result

    monkeypatch.setattr(kind, method, cramped)
    return failures


def test_a_stack_that_runs_out_of_memory_is_split(monkeypatch):
    model, pool = CLASSIFIERS["mlp"](), real_pool("vectors")
    fits = [fit_of(seed=seed, epochs=2) for seed in range(5)]
    whole = [result.probabilities for result in model.fit(pool, fits, "cpu")]
    failures = cramp(monkeypatch, Stack, "train", lambda group, _: len(group) > 2)
    split = [result.probabilities for result in model.fit(pool, fits, "cpu")]
    assert failures
    np.testing.assert_allclose(split, whole, atol=1e-5)


def test_a_stack_holds_one_copy_of_the_vectors_and_a_bounded_order(monkeypatch):
    vectors = np.random.default_rng(0).random((150, 20_000), np.float32)
    pool, sizes = replace(real_pool("vectors"), features=vectors), []
    model, fits = CLASSIFIERS["mlp"](hidden=(1,), epochs=10), [fit_of(epochs=1)] * 4
    cramp(monkeypatch, Stack, "train", lambda group, _: sizes.append(len(group)))
    monkeypatch.setattr("augbench.classifiers.stacked.POSITIONS", 2 * 10 * len(fits[0].rows))
    list(model.fit(pool, fits[:1], "cpu"))
    tracemalloc.start()
    list(model.fit(pool, fits, "cpu"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [1, 2, 2] and peak < 1.5 * vectors.nbytes


def changed_model(model, folder, **config):
    file = Path(shutil.copytree(model, folder / "model"), "config.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | config))
    return str(file.parent)


def test_tuning_that_runs_out_of_memory_takes_the_same_steps_in_pieces(
    tiny_bert, tmp_path, monkeypatch
):
    still = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    encoder = {"model": changed_model(tiny_bert, tmp_path, **still), "precision": "float32"}
    model, pool = Tuned(encoder=encoder, learning_rate=0.003), real_pool("text")
    whole = fitted(model, pool, fit_of(validation=NOTHING, epochs=1))
    failures = cramp(monkeypatch, Centroids, "loss", lambda inputs, _: len(inputs) > 5)
    split = fitted(model, pool, fit_of(validation=NOTHING, epochs=1))
    assert len(failures) == 2
    np.testing.assert_allclose(split.probabilities, whole.probabilities, atol=1e-3)


@pytest.fixture
def hub_kernels(monkeypatch):
    """What transformers asks of the package that fetches kernels, which then gets nothing."""
    from transformers.integrations import hub_kernels

    asked = []
    for name in ("_kernels_kernelize", "get_kernel_hub"):
        monkeypatch.setattr(hub_kernels, name, lambda *given, **_: asked.append(given))
    return asked


def test_no_kernels_are_fetched_to_train_or_because_a_model_names_one(
    tiny_bert, tmp_path, hub_kernels, device
):
    folder = changed_model(tiny_bert, tmp_path, attn_implementation="kernels-community/made-up")
    model = Pretrained(folder).load_torch("AutoModel", device, "float32").train()
    if device == "cpu":
        Pretrained(folder).ctranslate2("int8")
    assert not hub_kernels and not model.use_kernels


def test_a_quantised_model_is_refused(tiny_bert, tmp_path):
    with pytest.raises(UserError, match="is quantised"):
        Pretrained(changed_model(tiny_bert, tmp_path, quantization_config={"quant_method": "fp8"}))


@contextmanager
def only_free(megabytes):
    """torch refuses more, though the driver still reports the whole GPU as free."""
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + megabytes * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    refusals = torch.cuda.memory_stats()["num_ooms"]
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > refusals


@pytest.mark.gpu
@pytest.mark.usefixtures("gpu")
class TestOnAGpu:
    def test_the_driver_tells_of_the_gpus_that_torch_has(self):
        assert hardware._gpu_memories()[0] == torch.cuda.mem_get_info(0)[1]
        assert hardware.gpu_jobs() >= torch.cuda.device_count()

    def test_encoding_survives_a_lack_of_memory(self, tiny_bert):
        encoder = Encoder(EncoderSettings(model=tiny_bert, precision="float32"), "cuda")
        texts = [text * 6 for text in made.tickets(2000)["text"]]
        whole = encoder.encode(texts)
        with only_free(30):
            np.testing.assert_allclose(encoder.encode(texts), whole, atol=1e-4)

    def test_a_stack_survives_a_lack_of_memory(self):
        model, pool = CLASSIFIERS["mlp"](hidden=(512, 512)), real_pool("vectors")
        fits = [fit_of(seed=seed, epochs=1) for seed in range(100)]
        whole = [result.probabilities for result in model.fit(pool, fits, "cuda")]
        with only_free(300):
            split = [result.probabilities for result in model.fit(pool, fits, "cuda")]
        np.testing.assert_allclose(split, whole, atol=5e-3)

    def test_a_model_that_is_too_large_is_named(self, tmp_path):
        sizes = made.TINY_BERT | {"intermediate_size": 300_000}
        folder = made.save_tiny(
            tmp_path, "BertModel", "BertConfig", made.wordpiece_tokenizer(), **sizes
        )
        with only_free(1), pytest.raises(UserError, match="does not fit in the GPU"):
            Pretrained(folder).load_torch("AutoModel", "cuda", "float32")


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/box", {"pod/cpu.max": "400000 100000", "pod/box/cpu.max": "max 100000"}, 4),
        ("0::/", {"cpu.max": "12800000 100000"}, 64),
        # In version 1, a container's own group is mounted as the root.
        (
            "3:cpu:/box/a",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_limit_bounds_the_cores(tmp_path, monkeypatch, own, files, expected):
    for name, content in (files | {"own": f"7:memory:/a:b\n{own}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cpus, "CGROUPS", tmp_path)
    monkeypatch.setattr(cpus, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert cpus.cores() == expected
