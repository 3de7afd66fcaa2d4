// Lets the manual's search work when the site is opened from its folder, with no server and no network.
//
// The theme searches in a web worker, which browsers do not start from a file. So the worker's script runs in
// a hidden frame instead. This file's name tells the theme not to fetch a script of its own for that.

const QUERY_MESSAGE = 2;

// To the search engine, a dash means "without this word". Here it is part of an option, as in --as-given.
function withPlainDashes(query) {
  // A query is parsed twice, so the backslash before the dash needs one of its own.
  return query.replaceAll("-", String.raw`\\\-`);
}

class FrameWorker extends EventTarget {
  constructor(scriptUrl) {
    super();
    const script = document.createElement("script");
    script.src = scriptUrl;
    const frame = document.createElement("iframe");
    frame.hidden = true;
    frame.srcdoc = script.outerHTML;

    // The frame's window, once the script in it is ready for messages.
    this.ready = new Promise((resolve) => {
      frame.addEventListener("load", () => {
        frame.contentWindow.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
        resolve(frame.contentWindow);
      });
    });
    document.body.append(frame);
  }

  async postMessage(message) {
    const data = structuredClone(message);
    if (data.type === QUERY_MESSAGE) {
      data.data = withPlainDashes(data.data);
    }
    const inside = await this.ready;
    inside.dispatchEvent(new MessageEvent("message", { data }));
  }
}

window.Worker = FrameWorker;
