#!/usr/bin/env python3
"""Draw the README's animated picture: animate.py XPVIEW OUT.gif"""

import sys

from PIL import Image, ImageDraw, ImageFont
from screenshot import CELL_HEIGHT, CELL_WIDTH, FONT_SIZE, capture, render

COLUMNS, ROWS = 110, 30
CAPTION_HEIGHT = 2 * CELL_HEIGHT
# The keys to type, those to show, the caption, and for how many seconds.
SCENES = [
    ("", "", "xpview --demo: the first screen has the short answers", 4),
    ("5 j", "5", "Why is the step slow? Step 4 waits for input, and step 8 compiles", 3),
    ("2", "2", "The timeline opens on a typical step", 3),
    ("3 p cla Enter", "3", "What does the model spend its time on?", 3),
    ("p lay Enter F", "F", "Any tree as a flame graph, here by layer", 3),
    ("j K", "K", "Coloured by how near each op comes to the chip's peaks", 2),
    ("F * c", "c", "From an op to its line of code", 3),
    ("4", "4", "What filled the memory? The logits", 3),
    ("7", "7", "What changed? A slow step against the median one, or a run against another", 3),
]


def captioned(screen: str, key: str, caption: str) -> Image.Image:
    picture = Image.new(
        "RGB", (COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT + CAPTION_HEIGHT), "#303440"
    )
    picture.paste(render(screen, COLUMNS, ROWS, light=False))
    draw = ImageDraw.Draw(picture)
    font = ImageFont.truetype("DejaVuSansMono-Bold.ttf", FONT_SIZE)
    x, y = 2 * CELL_WIDTH, ROWS * CELL_HEIGHT + CELL_HEIGHT // 2
    if key:
        cap = (x - CELL_WIDTH, y - 3, x + 2 * CELL_WIDTH, y + CELL_HEIGHT + 3)
        draw.rounded_rectangle(cap, 4, "#ffd700")
        draw.text((x, y), key, "black", font)
        x += 4 * CELL_WIDTH
    draw.text((x, y), caption, "white", font)
    return picture.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def main() -> None:
    xpview, output = sys.argv[1:]
    keys = " SHOT ".join(typed for typed, *_ in SCENES).split()
    screens = capture([xpview, "--demo"], keys, COLUMNS, ROWS)
    frames = [
        captioned(screen, key, caption)
        for screen, (_, key, caption, _) in zip(screens, SCENES, strict=True)
    ]
    durations = [1000 * seconds for *_, seconds in SCENES]
    frames[0].save(output, save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
