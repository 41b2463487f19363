"""Which configs `peer.py` can build. It refuses the others, and does not time something else."""

# The model settings that a peer follows, and `init`, which changes no work.
FOLLOWED = {
    *("name", "init", "layers", "hidden", "dropout", "input_dropout", "activation", "bias"),
    *("norm", "residual", "head", "heads", "output_heads", "attention_dropout", "label_rate"),
    *("degree", "steps", "alpha", "theta", "torch_linears", "train_eps", "share_weights"),
}
# A peer has only these values of the other model settings. Any setting in neither is refused.
FIXED = {
    "normalize": "symmetric",
    "self_loops": True,
    "double_self_loops": False,
    "aggregation": "mean",
    "original": False,
    "lambda_max": 2,
    "keep_self_loops": False,
    "pre_linear": False,
}
FIXED_ELSEWHERE = {
    "optimizer.name": "adam",
    "trainer.precision": "fp32",
    "trainer.class_weights": False,
    "trainer.eval_every": 1,
    "scheduler.name": "none",
    "postprocess.name": "none",
}
FULL_BATCH_ONLY_IN_PYG = {"residual": False, "head": False, "input_dropout": 0, "bias": True}


def unsupported(config, library):
    """The settings, each as `key=value`, that this peer cannot build."""
    model = config["model"]
    name, sampler = model["name"], config["sampler"]
    required = {f"model.{key}": FIXED.get(key) for key in model.keys() - FOLLOWED}
    required.pop("model.test_with_val_labels", None)  # No test pass is timed.
    required |= FIXED_ELSEWHERE
    if name == "sage":  # Its self-loops are edges like any other, which `read_graph` adds.
        del required["model.self_loops"]
    if name == "sgc":
        required |= {"model.layers": 1, "model.head": False}
    if name == "appnp":
        required["model.head"] = False
    if library == "dgl" and name != "gcn":
        required["model.name"] = "sage"
    if sampler["name"] != "full":
        required |= {"model.name": "sage", "model.self_loops": False, "sampler.name": "neighbor"}
        required |= {"sampler.inductive": False, "sampler.shuffle": True}
        if library != "dgl":
            required |= {f"model.{key}": value for key, value in FULL_BATCH_ONLY_IN_PYG.items()}

    refused = []
    for key, value in sorted(required.items()):
        group, setting = key.split(".")
        given = config[group].get(setting, value)
        if given != value:
            refused.append(f"{key}={given}")
    return refused
