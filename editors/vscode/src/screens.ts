// What the extension and its webview say to each other.

import type { Configuration, MemoryPage, PushState } from "./protocol.generated";

export interface Review {
  heading: string;
  facts: string[];
  warnings: string[];
  list: string[];
  /** With a title, `body` is Markdown and gets a preview. */
  title?: string;
  isTitleFixed?: boolean;
  body: string;
  question?: string;
  /** Labels. The first is the default. */
  buttons: string[];
}

export interface Reviewed {
  button: number;
  title: string;
  body: string;
}

export type Screen =
  | { kind: "memory"; page: MemoryPage; push?: PushState }
  | { kind: "markdown"; markdown: string }
  | { kind: "review"; review: Review }
  | { kind: "settings"; configuration: Configuration };

export interface Request {
  id: number;
  name: string;
  value: unknown;
}

export type Reply =
  { screen: Screen; key: string } | { problem: string } | { id: number; result?: unknown; error?: string };
