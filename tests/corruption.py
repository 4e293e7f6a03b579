"""Ways to spoil bytes, for the decoders' property tests."""

from hypothesis import strategies as st


@st.composite
def corrupted(draw, data):
    """`data` with a few stretches overwritten, removed or inserted, and perhaps cut short."""
    spoilt = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(spoilt)))
        noise = draw(st.binary(min_size=1, max_size=8))
        spoilt[at : at + draw(st.sampled_from([len(noise), len(noise), 0, 20]))] = noise
    return bytes(spoilt[: draw(st.none() | st.integers(0, len(spoilt)))])
