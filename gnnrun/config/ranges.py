"""The kinds of value that settings take."""

from typing import Annotated, Literal

from msgspec import Meta

MAX_NODES = MAX_EDGES = 2_000_000_000  # Indices are 32-bit.
MAX_CLASSES = 10_000

# Each description completes the sentence "KEY must be ...".
Count = Annotated[int, Meta(ge=1, le=MAX_NODES, description="a whole number from 1 to 2e9")]
Whole = Annotated[int, Meta(ge=0, le=2**32 - 1, description="a whole number from 0 to 2^32-1")]
Depth = Annotated[int, Meta(ge=1, le=10_000, description="a whole number from 1 to 10,000")]
Runs = Annotated[int, Meta(ge=1, le=100_000, description="a whole number from 1 to 100,000")]
Cores = Annotated[int, Meta(ge=1, le=1024, description="a whole number from 1 to 1024")]
Fanout = Annotated[int, Meta(ge=-1, le=MAX_NODES, description="a whole number (-1 for all)")]
Positive = Annotated[float, Meta(gt=0, le=1e38, description="a number above 0")]
NonNegative = Annotated[float, Meta(ge=0, le=1e38, description="a number, 0 or more")]
Rate = Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Device = Annotated[
    str,
    Meta(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="auto, cpu, cuda, cuda:N or mps"),
]
Normalisation = Literal["symmetric", "row", "column"]
