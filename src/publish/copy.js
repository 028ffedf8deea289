"use strict";

// The buttons are made here, so that a reader without scripts sees none that does nothing.
for (const commands of document.querySelectorAll(".commands")) {
  const lines = commands.querySelector("pre");
  const button = commands.appendChild(document.createElement("button"));
  button.textContent = "Copy";
  button.onblur = () => (button.textContent = "Copy");
  button.onclick = async () => {
    try {
      // With no last newline, pasting does not run the last command.
      await navigator.clipboard.writeText(lines.textContent.trimEnd());
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(lines);
      button.textContent = "Selected";
    }
  };
}
