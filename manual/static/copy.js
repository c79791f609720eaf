// Gives each block of code a button that copies it. Blocks of output get none.

// Of an interactive Python example, only the typed lines are copied, without their prompts.
function textToCopy(block) {
  const text = block.textContent.trimEnd();
  if (!text.startsWith(">>> ")) return text;
  const typed = text.split("\n").filter((line) => /^(>>>|\.\.\.)( |$)/.test(line));
  return typed.map((line) => line.slice(4)).join("\n");
}

async function copyBlock(block, button) {
  try {
    await navigator.clipboard.writeText(textToCopy(block));
    button.textContent = "Copied";
  } catch {
    // A browser hides its clipboard from a page that is served over plain HTTP.
    getSelection().selectAllChildren(block);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("DOMContentLoaded", () => {
  for (const block of document.querySelectorAll("article .highlight pre")) {
    if (block.closest(".highlight-text")) continue;
    const button = document.createElement("button");
    button.className = "copy-code";
    button.textContent = "Copy";
    button.addEventListener("click", () => copyBlock(block, button));
    block.before(button);
  }
});
