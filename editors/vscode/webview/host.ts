// Requests to the extension.

import { useState } from "preact/hooks";
import type { Reply, Request } from "../src/screens";

declare function acquireVsCodeApi(): { postMessage(request: Request): void };

const host = acquireVsCodeApi();
const waiting = new Map<number, (reply: Extract<Reply, { id: number }>) => void>();
let last = 0;

addEventListener("message", ({ data }: MessageEvent<Reply>) => {
  if (!("id" in data)) return;
  waiting.get(data.id)?.(data);
  waiting.delete(data.id);
});

export function request<T>(name: string, value?: unknown): Promise<T> {
  return new Promise((resolve, reject) => {
    waiting.set(++last, ({ result, error }) => (error === undefined ? resolve(result as T) : reject(new Error(error))));
    host.postMessage({ id: last, name, value });
  });
}

/** Requests from one part of the page, which shows their failure where the person is looking. */
export function useRequest() {
  const [state, setState] = useState({ busy: false, error: "" });
  function ask<T>(name: string, value?: unknown, then?: (result: T) => void): void {
    setState({ busy: true, error: "" });
    request<T>(name, value).then(
      (result) => {
        setState({ busy: false, error: "" });
        then?.(result);
      },
      ({ message }: Error) => setState({ busy: false, error: message }),
    );
  }
  return { ...state, ask };
}
