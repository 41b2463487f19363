"""A second device that needs no hardware, so that the code for GPUs runs in every test session.

Its tensors compute on CPU tensors that they hold inside. Like a GPU, it refuses to mix them with
CPU tensors or to hand them to NumPy. It says nothing about CUDA's kernels or their speed.

A test takes the `simulated` fixture, under which `device=auto` means this device. Worker processes
do not have it, so commands need `workers=1`.
"""

from contextlib import contextmanager
from functools import cache

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "simulated"
MAX_MODE = 2  # Of an embedding bag.
aten = torch.ops.aten

INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
SUMMING = {aten.index_add, aten.index_add_, aten.scatter_add, aten.scatter_add_}
# The host needs the values that these return, or the size of their result.
READING = {aten._local_scalar_dense, aten.equal, aten.nonzero, aten.masked_select, aten._unique2}
# The operators that autocast runs in bfloat16, of those that the models use.
AUTOCAST = ("mm", "addmm", "bmm", "matmul", "linear")


class Simulation:
    """`reads` names each operator for which the host would have had to wait for a GPU."""

    def __init__(self):
        self.reads = []
        self.faults = []

    @property
    def device(self):
        return torch.device(NAME, 0)


_simulation = Simulation()


@contextmanager
def simulating():
    _register_backend()
    _simulation.reads.clear()
    _simulation.faults.clear()
    # Autograd would start a thread for the device, which needs a real backend.
    with torch.autograd.set_multithreading_enabled(False), _Factories():
        yield _simulation
    assert not _simulation.faults


class SimulatedTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            inner.shape,
            strides=inner.stride(),
            storage_offset=inner.storage_offset(),
            dtype=inner.dtype,
            device=_simulation.device,
        )
        tensor.inner = inner
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return _run(operator, args, kwargs or {})

    def __repr__(self):
        return f"SimulatedTensor({self.inner})"

    def __reduce_ex__(self, protocol):
        """It is saved as a plain tensor, as a GPU's is."""
        return self.detach().cpu().__reduce_ex__(protocol)

    def tolist(self):
        return self.cpu().tolist()

    def as_subclass(self, marker):
        return _marked_class(marker)(self.inner)


@cache
def _marked_class(marker):
    return type(marker.__name__, (SimulatedTensor, marker), {})


class _Factories(TorchDispatchMode):
    """Catches calls such as `torch.zeros(3, device=...)`, which have no tensor to dispatch on."""

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # Otherwise torch imports Dynamo, which takes seconds.

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return _run(operator, args, kwargs or {})


def _run(operator, args, kwargs):
    """Run an operator on the inner tensors, and put its results where a GPU would."""
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_device = {id(each.inner): each for each in tensors if isinstance(each, SimulatedTensor)}
    destination = kwargs.get("device")
    ends_on_device = bool(on_device) if destination is None else destination.type == NAME
    if not on_device and not ends_on_device:
        return operator(*args, **kwargs)

    if operator.overloadpacket is aten.copy_:
        ends_on_device = isinstance(args[0], SimulatedTensor)
    elif on_device:
        _refuse_mixing(operator, args, tensors)
        _refuse_what_cuda_lacks(operator, args)
    if not ends_on_device or _waits(operator, args, kwargs):
        _simulation.reads.append(str(operator))

    if destination is not None:
        kwargs = kwargs | {"device": torch.device("cpu")}
    args, kwargs = tree_map(_unwrap, (args, kwargs))
    results = operator(*args, **kwargs)

    def wrap(result):
        if not isinstance(result, torch.Tensor) or not ends_on_device:
            return result
        if operator._schema.is_mutable and id(result) in on_device:
            return on_device[id(result)]
        return SimulatedTensor(result)

    return tree_map(wrap, results)


def _unwrap(value):
    return value.inner if isinstance(value, SimulatedTensor) else value


def _refuse_mixing(operator, args, tensors):
    """A GPU takes only two things from the CPU: single numbers, and indices into its tensors."""
    if operator.overloadpacket in INDEXING and isinstance(args[0], SimulatedTensor):
        tensors = [each for each in args[2:] if isinstance(each, torch.Tensor)]
    if any(each.ndim > 0 and not isinstance(each, SimulatedTensor) for each in tensors):
        _refuse(f"{operator} got tensors on two devices, {NAME} and cpu.")


def _refuse_what_cuda_lacks(operator, args):
    if operator.overloadpacket in SUMMING and args[0].dtype == torch.bfloat16:
        index = args[2].inner
        while index.ndim > 1:  # A scatter over rows repeats its index in every column.
            index = index[..., 0]
        if index.numel() and index.bincount().max() > 256:
            _refuse(f"On CUDA, {operator} rounds each addition, and stalls in bfloat16.")
    if operator.overloadpacket is aten._embedding_bag_backward and args[8] == MAX_MODE:
        if torch.are_deterministic_algorithms_enabled():
            _refuse("On CUDA, a max embedding bag has no deterministic backward pass.")
        if args[0].dtype == torch.bfloat16:
            _refuse("On CUDA, a max embedding bag has no backward pass in bfloat16.")


def _refuse(message):
    """An exception in a backward pass would abort Python, so such faults fail the test's end."""
    if torch._C._current_graph_task_id() == -1:
        raise RuntimeError(message)
    _simulation.faults.append(message)


def _waits(operator, args, kwargs):
    if operator.overloadpacket is aten.index:
        masks = [index for index in args[1] if isinstance(index, SimulatedTensor)]
        return any(mask.dtype == torch.bool for mask in masks)
    if operator.overloadpacket is aten.repeat_interleave:
        return kwargs.get("output_size") is None
    return operator.overloadpacket in READING


class _DeviceModule:
    """What `torch.cuda` is to CUDA. Random numbers come from the CPU's generator."""

    def is_available(self):
        return True

    def is_initialized(self):
        return True

    def device_count(self):
        return 1

    def current_device(self):
        return 0

    def _is_in_bad_fork(self):
        return False

    def manual_seed(self, seed):
        pass

    def manual_seed_all(self, seed):
        pass

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


@cache
def _register_backend():
    """Torch allows this once in a process. The libraries must stay alive, so they are returned."""
    _setup_privateuseone_for_python_backend(NAME, _DeviceModule())
    operators, everything = (
        torch.library.Library("aten", "IMPL"),
        torch.library.Library("_", "IMPL"),
    )
    # Other threads, such as the sampler's, are outside `_Factories` and allocate through these.
    for operator in (aten.empty.memory_format, aten.empty_strided.default):
        operators.impl(operator, _allocator(operator), "PrivateUse1")
    everything.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    for name in AUTOCAST:
        operators.impl(name, _in_bfloat16(getattr(aten, name)), "AutocastPrivateUse1")
    return operators, everything


def _allocator(operator):
    return lambda *args, **kwargs: _run(operator, args, kwargs)


def _in_bfloat16(operator):
    def kernel(*args, **kwargs):
        args = [each.bfloat16() if isinstance(each, torch.Tensor) else each for each in args]
        with torch.autocast(NAME, torch.bfloat16, enabled=False):
            return operator(*args, **kwargs)

    return kernel
