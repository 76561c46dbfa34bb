import MarkdownIt from "markdown-it";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

// A memory may be a teammate's. Its markup, links and images stay the words that were typed.
const markdown = new MarkdownIt({ html: false }).disable(["link", "image", "autolink", "reference"]);

export function Markdown({ text }: { text: string }) {
  return text ? <div class="markdown" dangerouslySetInnerHTML={{ __html: markdown.render(text) }} /> : null;
}

export function Icon({ name }: { name: string }) {
  return <i class={`codicon codicon-${name}`} aria-hidden="true" />;
}

export function Tool({ label, icon, onClick }: { label: string; icon: string; onClick: () => void }) {
  return (
    <button type="button" class="tool" title={label} aria-label={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Notice({ text, level = "warning" }: { text: string; level?: "warning" | "error" }) {
  if (!text) return null;
  return (
    <p class={`notice ${level}`} role="alert">
      <Icon name={level} />
      <span>{text.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? <code key={at}>{piece}</code> : piece))}</span>
    </p>
  );
}

export function Heading({ title, facts }: { title: string; facts: string[] }) {
  return (
    <header>
      <h1>{title}</h1>
      <p class="facts">
        {facts.map((fact) => (
          <span key={fact}>{fact}</span>
        ))}
      </p>
    </header>
  );
}

interface FormProps {
  /** The first is the default. */
  buttons: string[];
  busy: boolean;
  error: string;
  onSubmit: (values: FormData, button: number) => void;
  onCancel: () => void;
  children: ComponentChildren;
}

/** It takes the focus, and Ctrl+Enter submits it. */
export function Form({ buttons, busy, error, onSubmit, onCancel, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>("input:not([readonly]), textarea")?.focus(), []);
  const submit = (button: number) => busy || (form.current && onSubmit(new FormData(form.current), button));
  return (
    <form
      ref={form}
      onSubmit={(event) => event.preventDefault()}
      onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(0)}
    >
      {children}
      <Notice text={error} level="error" />
      <div class="buttons">
        {buttons.map((label, at) => (
          <button key={label} type="button" class={at ? "" : "primary"} disabled={busy} onClick={() => submit(at)}>
            {label}
          </button>
        ))}
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
    </form>
  );
}
