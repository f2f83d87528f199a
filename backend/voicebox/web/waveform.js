const BAR = 3;
const GAP = 2;
const UNPLAYED_OPACITY = 0.35;

/** `played` is a share of the whole. */
export function drawWaveform(canvas, peaks, played) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = getComputedStyle(canvas).color;
  const bars = Math.floor(width / (BAR + GAP));
  for (let bar = 0; bar < bars; bar++) {
    const first = Math.floor((bar * peaks.length) / bars);
    let peak = 0;
    for (let n = first; n < ((bar + 1) * peaks.length) / bars; n++) peak = Math.max(peak, peaks[n]);
    const tall = Math.max(2, Math.min(1, peak) * height);
    pen.globalAlpha = bar / bars < played ? 1 : UNPLAYED_OPACITY;
    pen.beginPath();
    pen.roundRect(bar * (BAR + GAP), (height - tall) / 2, BAR, tall, BAR / 2);
    pen.fill();
  }
}
