"""`airlift run --draw`: vertex fetch, the rasteriser and the targets."""

import json
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
SIZE = 8
SCREEN = [[-1, 1], [1, 1], [-1, -1], [1, -1]]  # a clockwise strip
WHITE, RED, GREEN = [1, 1, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1]
CENTRES = (np.arange(SIZE) + 0.5) / SIZE
ADD = [{"format": "rgba32float", "blend": "add"}]


@pytest.fixture(scope="module")
def compiled(airlift, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    airlift("compile", FIXTURES / "run" / "stages.ll", "--verify", "-o", folder)
    return folder / "stages.ll"


@pytest.fixture
def draw(airlift, compiled, tmp_path):
    def run(fragment, positions, colors, *options, expect=0, **keys):
        """Gives the target by row, column, sample and channel, or else the complaint."""
        attributes = [
            {"index": index, "format": "float4", "values": values}
            for index, values in enumerate([positions, colors])
        ]
        file = {"width": SIZE, "height": SIZE, "vertex_count": len(positions)}
        file |= {"primitive": "triangle_strip", "targets": [{"format": "rgba32float"}]}
        (tmp_path / "draw.json").write_text(json.dumps(file | {"attributes": attributes} | keys))
        result = airlift(
            "run", compiled / "corner.json", compiled / f"{fragment}.json", *options,
            "--draw", tmp_path / "draw.json", "-o", tmp_path, expect=expect,
        )  # fmt: skip
        if expect:
            return result.stderr
        return np.fromfile(tmp_path / "target0.bin", "f4").reshape(SIZE, SIZE, -1, 4)

    return run


@pytest.mark.parametrize("samples", [1, 2, 4])
def test_triangles_that_share_edges_cover_each_sample_once(draw, samples):
    # The inner corners lie on pixel centres, so that many edges pass through samples.
    places = [-1, -0.375, 0.125, 0.625, 1]
    grid = [[x, y] for y in places for x in places]
    corners = [5 * y + x for y in range(4) for x in range(4)]
    indices = [corner + step for corner in corners for step in (0, 1, 5, 1, 5, 6)]
    target = draw(
        "flat", grid, [WHITE] * 25, primitive="triangle", indices=indices, vertex_count=96,
        samples=samples, targets=ADD,
    )  # fmt: skip
    assert target.shape[2] == samples
    assert np.all(target == 1)


def test_a_strip_longer_than_a_batch(draw):
    strip = [[x, y] for x in np.linspace(-1, 1, 257) for y in (-1, 1)]
    assert np.all(draw("flat", strip, [WHITE] * len(strip), targets=ADD, cull="back") == 1)


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [("linear", CENTRES), ("perspective", CENTRES / 3 / (1 - CENTRES + CENTRES / 3))],
)
def test_interpolation(draw, fragment, expected):
    receding = [[x * (2 + x), y * (2 + x), 0, 2 + x] for x, y in SCREEN]
    target = draw(fragment, receding, [[(x + 1) / 2] for x, _ in SCREEN])
    assert np.allclose(target[:, :, 0, 0], expected)


def test_each_sample_is_shaded_at_its_own_position(draw):
    pixels = [[(x + 1) * SIZE / 2, (1 - y) * SIZE / 2] for x, y in SCREEN]
    target = draw("per_sample", SCREEN, pixels, samples=4)
    assert np.allclose(target[2, 5, :, :2], np.array([[3, 1], [7, 3], [1, 5], [5, 7]]) / 8 + [5, 2])


def test_the_first_vertex_provokes(draw):
    target = draw("flat", SCREEN, [RED, GREEN, WHITE, WHITE])
    assert [list(target[i, i, 0]) for i in (0, -1)] == [RED, GREEN]


@pytest.mark.parametrize(
    ("keys", "drawn"),
    [
        ({"cull": "back"}, True),
        ({"cull": "front"}, False),
        ({"cull": "back", "front": "counter_clockwise"}, False),
    ],
)
def test_culling(draw, keys, drawn):
    assert np.all(draw("flat", SCREEN, [WHITE] * 4, **keys) == drawn)


def test_the_depth_range_clips_and_the_depth_test_hides(draw, tmp_path):
    slope = [[x, y, x + 0.5] for x, y in SCREEN]
    target = draw("flat", slope, [WHITE] * 4, depth={"clear": 0.75})
    assert list(target[3, :, 0, 0]) == [0, 0, 1, 1, 1, 0, 0, 0]
    assert list(np.fromfile(tmp_path / "depth.bin", "f4")[1:6]) == [0.75, 0.125, 0.375, 0.625, 0.75]


def test_a_floor_that_passes_behind_the_eye_ends_at_the_horizon(draw):
    floor = [[-100, -1, 0, -5], [100, -1, 0, -5], [0, -1, 0, 1000]]
    target = draw("flat", floor, [WHITE] * 3)[:, :, 0, 0]
    assert not target[:4].any()
    assert target[4:].all()


def test_a_point(draw):
    target = draw("point", [[-0.5, 0.5]], [WHITE], primitive="point", targets=ADD)[:, :, 0]
    assert target[..., 3].sum() == 16
    assert np.allclose(target[:4, :4, :2], (np.indices((4, 4)).T + 0.5) / 4)


def test_instances_from_a_buffer_with_fetch_and_discard(draw, tmp_path):
    (tmp_path / "colors.bin").write_bytes(bytes([9, *[255] * 4, 0, 255, 0, 0, 0, 0, 255, 51, 0, 0]))
    colors = {"format": "uchar4_normalized", "buffer": 3, "offset": 1, "stride": 5}
    attributes = [
        {"index": 0, "format": "half2", "values": SCREEN},
        {"index": 1, "step": "instance", **colors},
    ]
    target = draw(
        "accumulate", SCREEN, [], "--buffer", f"vertex:3={tmp_path / 'colors.bin'}",
        attributes=attributes, instance_count=2, base_instance=1,
    )  # fmt: skip
    assert np.allclose(target, [2, 0.2, 0, 0])
    assert (tmp_path / "vertex-buffer3.bin").exists()

    assert not draw("accumulate", SCREEN, [GREEN] * 4).any()


def test_alpha_blending(draw):
    targets = [{"format": "rgba32float", "clear": [0, 1, 0, 1], "blend": "alpha"}]
    target = draw("flat", SCREEN, [[1, 0, 0, 0.25]] * 4, targets=targets)
    assert np.all(target == [0.25, 0.75, 0, 1])


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"widht": 3}, "'widht', which is not one of"),
        ({"width": 0}, "width is not an integer from 1"),
        ({"samples": 3}, "samples is not 1, 2 or 4"),
        ({"vertex_count": 5}, "attribute 0 has no data for vertex 4"),
        ({"attributes": []}, "lacks attribute 0 (position)"),
        ({"attributes": [{"index": 0, "format": "float5"}]}, "is not a vertex format"),
        ({"attributes": [{"index": 0, "format": "float", "buffer": 1}]}, "no --buffer gives"),
        ({"targets": [{"format": "rgb7"}]}, "targets[0].format is not a format"),
        ({"targets": [{"clear": "red"}]}, "targets[0].clear is not a number"),
    ],
)
def test_complaints(draw, keys, complaint):
    assert complaint in draw("flat", SCREEN, [WHITE] * 4, expect=2, **keys)


def test_a_varying_that_nothing_writes(draw):
    assert "reads the varying user(other)" in draw("unlinked", SCREEN, [WHITE] * 4, expect=2)


def test_constant_files_that_do_not_fit_together(draw, compiled):
    greedy = json.loads((compiled / "flat.json").read_text())
    greedy["program"]["constants_vec4"] = 512
    (compiled / "greedy.json").write_text(json.dumps(greedy))
    (compiled / "greedy.bin").write_bytes((compiled / "flat.bin").read_bytes())
    vertex = json.loads((compiled / "corner.json").read_text())
    vertex["program"]["constants_vec4"] += 4
    (compiled / "corner.json").write_text(json.dumps(vertex))
    assert "the constant file that they share" in draw("greedy", SCREEN, [WHITE] * 4, expect=6)


@pytest.mark.release
def test_the_demo_shows_three_lit_rings(airlift, tmp_path):
    airlift("qualify", FIXTURES / "demo" / "rings.ll", "--require-pass", "-o", tmp_path)
    functions = sorted((tmp_path / "rings.ll").glob("*.json"))
    airlift("run", *functions, "--draw", FIXTURES / "demo" / "rings.draw.json", "-o", tmp_path)

    picture = np.fromfile(tmp_path / "target0.bin", "u1").reshape(512, 512, 4, 4).mean(2)
    red, green, blue = picture[..., :3].reshape(-1, 3).T
    rings = [red > 2.5 * green, (blue > 2.5 * red) & (blue > 60), (green > 2.5 * blue) & (red > 60)]
    assert all(0.05 < ring.mean() < 0.15 for ring in rings)
    assert all(np.all(picture[y, x] == picture[0, 0]) for y, x in [(256, 256), (511, 511)])
