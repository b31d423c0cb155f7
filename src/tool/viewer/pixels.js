"use strict";
// An image that is filled pixel by pixel. The timeline has tens of thousands of small boxes, which
// a canvas would take several times as long to draw.

class Pixels {
  constructor(width, height) {
    this.image = new ImageData(Math.max(width, 1), Math.max(Math.ceil(height), 1));
    [this.width, this.height] = [this.image.width, this.image.height];
    this.words = new Uint32Array(this.image.data.buffer);
    const pack = (colour) =>
      channelsOf(colour).reduceRight((word, channel) => (word << 8) | channel);
    [this.kinds, this.shades] = [palette.kinds.map(pack), palette.shades.map(pack)];
  }

  colourOf(kind, shade) {
    return kind === COMPUTING ? this.shades[shade] : this.kinds[kind];
  }

  // The edges are whole numbers. A strength below 1 makes the box pale.
  fill(left, right, top, bottom, colour, strength) {
    const { words, width, height } = this;
    const word = colour | (Math.round(255 * strength) << 24);
    const from = Math.max(left, 0);
    const to = Math.min(right, width);
    const end = Math.min(bottom, height);
    for (let y = Math.max(top, 0); y < end; y++)
      for (let x = from; x < to; x++) words[y * width + x] = word;
  }

  draw(pen) {
    const canvas = make("canvas", { width: this.width, height: this.height });
    canvas.getContext("2d").putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(canvas, 0, 0);
  }
}
