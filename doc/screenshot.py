#!/usr/bin/env python3
"""Run a command in tmux, type keys at it, and draw its screen as a PNG.

Needs tmux, Pillow and the DejaVu fonts.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 9, 18, 15
Colour = tuple[int, int, int]
DARK, LIGHT = (24, 26, 31), (228, 228, 228)
BASIC = [(0, 0, 0), (205, 49, 49), (13, 188, 121), (229, 229, 16)]
BASIC += [(36, 114, 200), (188, 63, 188), (17, 168, 205), (229, 229, 229)]


@dataclass(frozen=True)
class Style:
    foreground: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    reverse: bool = False
    underline: bool = False


def palette(index: int) -> Colour:
    if index < 16:
        return BASIC[index % 8]
    if index >= 232:
        grey = 8 + 10 * (index - 232)
        return grey, grey, grey
    levels = (0, 95, 135, 175, 215, 255)
    index -= 16
    return levels[index // 36], levels[index // 6 % 6], levels[index % 6]


def restyle(style: Style, parameters: str) -> Style:
    codes = [int(code or 0) for code in parameters.split(";")]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style = Style()
        elif code in (1, 22):
            style = replace(style, bold=code == 1)
        elif code in (4, 24):
            style = replace(style, underline=code == 4)
        elif code in (7, 27):
            style = replace(style, reverse=code == 7)
        elif 30 <= code <= 49:
            colour = BASIC[code % 10] if code % 10 < 8 else None
            if code % 10 == 8:
                colour, codes = palette(codes[1]), codes[2:]
            if code < 40:
                style = replace(style, foreground=colour)
            else:
                style = replace(style, background=colour)
    return style


def block(character: str) -> tuple[float, float, float] | None:
    """The width, top and bottom that a block glyph fills. Terminals draw these without a font."""
    if "▁" <= character <= "█":
        return 1, 1 - (ord(character) - 0x2580) / 8, 1
    if "▉" <= character <= "▏":
        return (0x2590 - ord(character)) / 8, 0, 1
    return (1, 0, 1 / 8) if character == "▔" else None


def render(screen: str, columns: int, rows: int, light: bool) -> Image.Image:
    ink, paper = (DARK, (255, 255, 255)) if light else (LIGHT, DARK)
    image = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT), paper)
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{b}.ttf", FONT_SIZE) for b in ("", "-Bold")]
    style = Style()
    for row, line in enumerate(screen.split("\n")):
        x, y = 0, row * CELL_HEIGHT
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                style = restyle(style, parameters)
                continue
            front, back = style.foreground or ink, style.background or paper
            if style.reverse:
                front, back = back, front
            draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), back)
            if shape := block(character):
                right = x + max(round(shape[0] * CELL_WIDTH) - 1, 0)
                top, bottom = (y + round(edge * CELL_HEIGHT) for edge in shape[1:])
                draw.rectangle((x, top, right, bottom - 1), front)
            else:
                draw.text((x, y), character, front, fonts[style.bold])
            if style.underline:
                draw.line((x, y + CELL_HEIGHT - 2, x + CELL_WIDTH, y + CELL_HEIGHT - 2), front)
            x += CELL_WIDTH
    return image


def capture(command: list[str], keys: list[str], columns: int, rows: int) -> list[str]:
    """The screen at each key named SHOT, and at the end."""
    with tempfile.TemporaryDirectory() as directory:

        def tmux(*arguments: str) -> str:
            line = ["tmux", "-u", "-S", f"{directory}/socket", "-f", "/dev/null", *arguments]
            environment = os.environ | {"LANG": "C.UTF-8"}
            return subprocess.run(
                line, env=environment, check=True, capture_output=True, text=True
            ).stdout

        def settled() -> str:
            while True:
                time.sleep(0.1)
                screen = tmux("capture-pane", "-p", "-e", "-N")
                if screen.strip() and not re.search("working|Loading", screen):
                    return screen

        size = ["-x", str(columns), "-y", str(rows)]
        tmux("new-session", "-d", *size, "env", "TERM=tmux-256color", *command)
        screens = []
        for key in [*keys, "SHOT"]:
            screen = settled()
            if key == "SHOT":
                screens.append(screen)
            else:
                tmux("send-keys", "--", key)
        tmux("kill-server")
        return screens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="120x32")
    parser.add_argument("--keys", default="", help="tmux key names; SHOT takes one more picture")
    parser.add_argument("--across", type=int, default=1, help="pictures side by side")
    parser.add_argument("--light", action="store_true")
    parser.add_argument("output")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    columns, rows = map(int, args.size.split("x"))
    screens = capture(args.command, args.keys.split(), columns, rows)
    gap = 6
    width, height = columns * CELL_WIDTH + gap, rows * CELL_HEIGHT + gap
    down = -(-len(screens) // args.across)
    sheet = Image.new("RGB", (width * args.across - gap, height * down - gap), (128, 128, 128))
    for i, screen in enumerate(screens):
        place = (i % args.across * width, i // args.across * height)
        sheet.paste(render(screen, columns, rows, args.light), place)
    sheet.save(args.output, optimize=True)


if __name__ == "__main__":
    main()
