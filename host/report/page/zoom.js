// The part of a time axis that is in view, and the mouse, touch and key gestures that move it.

// `busiestTime(begin, end)` says where the work in that stretch is.
function makeView(first, last, narrowest, busiestTime) {
  const whole = Math.max(last - first, narrowest);
  const view = {
    begin: first,
    length: whole,
    listeners: [],
    show(begin, length) {
      view.length = clamp(length, narrowest, whole);
      view.begin = clamp(begin, first, first + whole - view.length);
      showTooltip(null, null);
      for (const listener of view.listeners) listener();
    },
    showAll: () => view.show(first, whole),
    pan: (share) => view.show(view.begin + share * view.length, view.length),
    // The middle of the view may be empty, as it is during a long wait.
    zoomToWork() {
      const length = clamp(view.length / 2, narrowest, whole);
      const begin = busiestTime(view.begin, view.begin + view.length) - length / 2;
      view.show(clamp(begin, view.begin, view.begin + view.length - length), length);
    },
    // The time at `share` of the width stays where it is.
    zoom(factor, share = 0.5) {
      const length = clamp(view.length / factor, narrowest, whole);
      view.show(view.begin + share * (view.length - length), length);
    },
  };
  return view;
}

function bindGestures(view, {canvas, frame}) {
  const shareAt = (event) => clamp((event.offsetX - frame.left) / frame.width, 0, 1);
  const keys = new Map([
    ['+', view.zoomToWork],
    ['=', view.zoomToWork],
    ['-', () => view.zoom(0.5)],
    ['0', view.showAll],
    ['ArrowLeft', () => view.pan(-0.2)],
    ['ArrowRight', () => view.pan(0.2)],
  ]);
  let lastX = 0;

  canvas.tabIndex = 0;
  canvas.addEventListener('keydown', (event) => {
    if (!keys.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys.get(event.key)();
  });
  // A plain wheel is left to scroll the page. A pinch on a trackpad arrives as a wheel with Ctrl.
  canvas.addEventListener('wheel', (event) => {
    if (event.ctrlKey || event.metaKey) view.zoom(2 ** (-clamp(event.deltaY, -50, 50) / 70), shareAt(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / frame.width);
    else return;
    event.preventDefault();
  }, {passive: false});
  canvas.addEventListener('dblclick', (event) => view.zoom(4, shareAt(event)));
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    lastX = event.clientX;
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    view.pan((lastX - event.clientX) / frame.width);
    lastX = event.clientX;
  });
}
