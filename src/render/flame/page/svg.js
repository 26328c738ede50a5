// Zooms the flame graph of flame_svg.c. Each frame is a group of a title, a rectangle and a text.
"use strict";

{
  const LETTER_WIDTH = 7;
  const boxes = Array.from(document.querySelectorAll("g"), (group) => {
    const [title, rectangle, text] = Array.from(group.children);
    const [left, top, width] = ["x", "y", "width"].map((name) => Number(rectangle.getAttribute(name)));
    return {
      group,
      rectangle,
      text,
      left,
      top,
      width,
      name: (title.textContent ?? "").replace(/ \([^(]*$/, ""),
    };
  });
  const whole = { left: 10, width: 1180, top: Infinity };

  document.addEventListener("click", ({ target }) => {
    const chosen = boxes.find((box) => target instanceof Node && box.group.contains(target)) ?? whole;
    const scale = whole.width / chosen.width;
    for (const box of boxes) {
      const start = Math.max(box.left, chosen.left);
      const shared = Math.min(box.left + box.width, chosen.left + chosen.width) - start;
      const [left, width] = [whole.left + (start - chosen.left) * scale, shared * scale];
      const room = Math.floor(width / LETTER_WIDTH);
      box.group.style.display = shared > 0.02 ? "" : "none";
      box.group.style.opacity = box.top > chosen.top ? "0.5" : "";
      box.rectangle.setAttribute("x", String(left));
      box.rectangle.setAttribute("width", String(Math.max(width, 0)));
      box.text.setAttribute("x", String(left + 3));
      box.text.textContent =
        room < 3 ? "" : box.name.length < room ? box.name : `${box.name.slice(0, room - 2)}…`;
    }
  });
}
