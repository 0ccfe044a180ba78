// Requests to a worker. They are the methods of `Playground` in editing/page.py.
import { file, firstFiles } from "./files.js";

export class Stopped extends Error {}

let script = "";

/** It starts at its first request, and again at the first after it is stopped. */
export class Engine {
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #count = 0;
  /** @type {Promise<Worker> | undefined} */
  #worker;
  #onFetching;
  /** Whether it is getting ready, or fetching a package. */
  isLoading = true;

  /** @param {(name: string) => void} onFetching */
  constructor(onFetching) {
    this.#onFetching = onFetching;
  }

  async #start() {
    await firstFiles();
    script ||= URL.createObjectURL(await file("worker.js"));
    const worker = new Worker(script, { type: "module" });
    worker.onerror = () => this.stop(new Error("the engine could not be started"));
    worker.onmessage = async ({ data }) => {
      if (data.wants) {
        const content = await file(data.wants).catch((error) => error);
        return worker.postMessage({ name: data.wants, content });
      }
      this.isLoading = Boolean(data.fetching);
      if (data.fetching) return this.#onFetching(data.fetching);
      const waiting = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      if ("result" in data) waiting?.resolve(data.result);
      else waiting?.reject(new Error(data.error ?? `${data.needs} could not be loaded`));
    };
    return worker;
  }

  /** @param {unknown[]} request @returns {Promise<any>} */
  call(...request) {
    const id = ++this.#count;
    const starting = (this.#worker ??= this.#start());
    starting.then(
      (worker) => worker.postMessage({ id, request: JSON.stringify(request) }),
      (error) => starting === this.#worker && this.stop(error),
    );
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  // An interrupt from the page would need shared memory, which a static host does not allow.
  stop(reason = new Stopped("stopped")) {
    this.#worker?.then(
      (worker) => worker.terminate(),
      () => {},
    );
    [this.#worker, this.isLoading] = [undefined, true];
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }
}
