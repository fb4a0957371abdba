"""What only a GPU has: streams, graphs, other cards, and tensors of more than 2^31 elements."""

import numpy as np
import pytest
from tensor_libraries import Library, check, random

from qstride.tensor import contract, elementwise, permute, reduce, slogdet


@pytest.mark.parametrize("name", ["torch-gpu", "cupy"])
def test_mixed_devices_are_refused(name):
    a = np.ones((2, 2))
    x = Library(name).put(a)
    with pytest.raises(ValueError, match="operand 0 is on GPU 0, but operand 1 is on the CPU"):
        contract("ab,bc", x, a)
    with pytest.raises(ValueError, match="operand 0 is on the CPU, but the output is on GPU 0"):
        permute(a, out=x)


@pytest.mark.parametrize("name", ["torch-gpu", "cupy"])
def test_work_is_queued_on_the_current_stream(torch, rng, name):
    """The input arrives late on a side stream, which the default stream does not wait for."""
    library, a = Library(name), random(rng, (40, 40)) + 9 * np.eye(40)
    source, x = library.put(a), library.put(np.zeros_like(a))

    def work():
        return [
            *(contract("ab,bc,cd", x, x, x), permute(x), reduce(x, 0), elementwise("ab,ba", x, x)),
            *(slogdet(x)[1], contract("ak,bk", x[:, :0], x[:, :0], c=x)),
        ]

    current = library.module.cuda.Stream(non_blocking=True) if name == "cupy" else None
    side = torch.cuda.ExternalStream(current.ptr) if current else torch.cuda.Stream()
    with current or torch.cuda.stream(side):
        work()  # Loading a kernel for the first time may wait for the card.
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            torch.cuda._sleep(500_000_000)
            torch.as_tensor(x).copy_(torch.as_tensor(source))
        results = work()
        assert not side.query()
    side.synchronize()
    expected = [a @ a @ a, a.T, a.sum(0), a + a.T, np.linalg.slogdet(a)[1], a]
    for got, value in zip(results, expected, strict=True):
        check(library.get(got), value, "float64")


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("akl,lkb->ba", [(96, 9, 8), (8, 9, 80)]),
        ("ak,bk->ab", [(40, 50_000), (30, 50_000)]),
        ("k,k->", [(3_000_000,), (3_000_000,)]),
        ("ab,bc,cd->ad", [(70, 60), (60, 50), (50, 40)]),
        ("ak,kb->ab", [(520, 515), (515, 513)]),
    ],
    ids=["tiles", "parts", "dot", "intermediate", "cublas"],
)
def test_a_contraction_can_be_captured_in_a_graph(torch, equation, shapes):
    arrays = [torch.zeros(shape, dtype=torch.float64, device="cuda") for shape in shapes]
    contract(equation, *arrays)  # The first call on a card sets it up, which a graph cannot hold.
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = contract(equation, *arrays, alpha=2)
    torch.manual_seed(1)
    for _ in range(2):
        for array in arrays:
            array.random_(-3, 4)
        graph.replay()
        assert torch.equal(result, 2 * torch.einsum(equation, *arrays))


def test_work_space_that_the_card_lacks_is_refused(torch):
    x = torch.ones(2**19, device="cuda")
    with pytest.raises(MemoryError, match="work space"):
        contract("a,b,a,b->", x, x, x, x, path=[(0, 1), (0, 2), (0, 1)])
    assert contract("a,a", x, x) == 2**19


def test_cupy_strides_that_dlpack_cannot_carry(rng):
    library, a = Library("cupy"), random(rng, (3, 5))
    pairs = library.module.ndarray((3, 2), complex, library.put(a).data, (40, 16))
    check(library(permute, "ab", pairs.real), a[:, :4:2], "float64")
    with pytest.raises(ValueError, match="aligned to their size"):
        permute("ab", library.put(np.ones((3, 2))), out=pairs)


def test_pytorch_beside_cupy(torch, rng):
    a = random(rng, (4, 4))
    x, y = Library("torch-gpu").put(a), Library("cupy").put(a)
    check(contract("ab,bc", x, y).cpu().numpy(), a @ a, "float64")
    check(contract("ab,bc", y, x).get(), a @ a, "float64")
    with torch.cuda.stream(torch.cuda.Stream()), pytest.raises(ValueError, match="of operand 1"):
        contract("ab,bc", x, y)


def test_another_card(torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is only one GPU")
    x = torch.ones(3, 3, device="cuda:1")
    assert torch.equal(contract("ab,bc,cd", x, x, x), 9 * x)
    assert torch.cuda.current_device() == 0
    with pytest.raises(ValueError, match="operand 0 is on GPU 1, but operand 1 is on GPU 0"):
        contract("ab,bc", x, x.to("cuda:0"))


def test_more_than_2_to_the_31_elements(torch):
    """Whole numbers, so that every answer is exact. It is checked a slice at a time."""
    if torch.cuda.mem_get_info()[0] < 24 * 2**30:
        pytest.skip("the GPU has less than 24 GiB free")
    a = torch.empty(33, 2**20 + 1, 64, device="cuda").random_(-3, 4)
    b = torch.empty(64, 64, device="cuda").random_(-3, 4)
    assert a.numel() > 2**31

    def agree(result, expected):
        assert all(torch.equal(got, expected(x)) for got, x in zip(result, a, strict=True))

    agree(contract("iak,kb->iab", a, b), lambda x: x @ b)
    agree(contract("iak,kb->bia", a, b).permute(1, 2, 0), lambda x: x @ b)
    agree(permute("iak->kai", a).permute(2, 1, 0), lambda x: x)
    agree(reduce("iak->ia", a), lambda x: x.sum(1))
    agree(reduce("iak->ik", a), lambda x: x.sum(0))
    agree(elementwise("iak,k->iak", a, b[0], op="product"), lambda x: x * b[0])
    flat = a.view(-1)
    agree(elementwise("x,x", flat, flat).view(a.shape), lambda x: 2 * x)
    total = sum(x.sum(dtype=torch.float64) for x in a)
    assert reduce(flat) == total
    assert contract("x,x", flat, b.new_ones(()).expand_as(flat)) == total
