// Requests to the worker. They are the methods of `Playground` in editing/page.py.

export class Stopped extends Error {}

export class Engine {
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #count = 0;
  #worker;
  #onLoading;

  /** @param {(news: {progress?: number, fetching?: string}) => void} onLoading */
  constructor(onLoading) {
    this.#onLoading = onLoading;
    this.#worker = this.#start();
  }

  #start() {
    const worker = new Worker("worker.js", { type: "module" });
    worker.onerror = () => this.#rejectAll(new Error("the engine could not be loaded"));
    worker.onmessage = ({ data }) => {
      const waiting = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      if (!waiting) this.#onLoading(data);
      else if ("result" in data) waiting.resolve(data.result);
      else waiting.reject(new Error(data.error ?? `${data.needs} could not be loaded`));
    };
    return worker;
  }

  /** @param {Error} error */
  #rejectAll(error) {
    for (const { reject } of this.#waiting.values()) reject(error);
    this.#waiting.clear();
  }

  /** @param {unknown[]} request @returns {Promise<any>} */
  call(...request) {
    const id = ++this.#count;
    this.#worker.postMessage({ id, request: JSON.stringify(request) });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  // An interrupt would need shared memory, which a static host does not allow.
  restart() {
    this.#worker.terminate();
    this.#worker = this.#start();
    this.#rejectAll(new Stopped("stopped"));
  }
}
