// Forms that correct a memory. They start from `jolli/edit`, whose revision guards against a change meanwhile.

import type { Editable } from "../src/protocol.generated";
import { useRequest } from "./host";
import { Form } from "./parts";

const PARTS = [
  ["trigger", "Why"],
  ["decisions", "Decisions"],
  ["response", "Implementation"],
  ["todo", "Follow-ups"],
] as const;

interface Props {
  memory: Editable;
  done: () => void;
}

export function RecapForm({ memory: { revision, recap }, done }: Props) {
  const { ask, ...state } = useRequest();
  const save = (values: FormData) => ask("save", { revision, recap: values.get("recap") }, done);
  return (
    <Form buttons={["Save"]} {...state} onSubmit={save} onCancel={done}>
      <label>
        Recap
        <textarea name="recap" defaultValue={recap} />
      </label>
    </Form>
  );
}

export function TopicForm({ memory, at, done }: Props & { at: number }) {
  const { ask, ...state } = useRequest();
  const topic = memory.topics[at];
  const passages = topic?.passages.filter((passage) => passage.text) ?? [];
  function save(values: FormData, button: number) {
    const texts = ["title", "category", ...PARTS.map(([field]) => field)].map((name) => [name, values.get(name)]);
    const turned = (on: boolean) =>
      passages.filter((one) => one.quoted !== on && values.has(`${one.number}`) === on).map((one) => one.number);
    const change = { ...Object.fromEntries(texts), quote: turned(true), unquote: turned(false), remove: button === 1 };
    ask("save", { revision: memory.revision, topics: [{ ...change, number: topic?.number }] }, done);
  }
  return (
    <article class="card">
      <Form buttons={topic ? ["Save", "Remove Topic"] : ["Save"]} {...state} onSubmit={save} onCancel={done}>
        <label>
          Title
          <input name="title" defaultValue={topic?.title} />
        </label>
        {PARTS.map(([field, label]) => (
          <label key={field}>
            {label}
            <textarea name={field} defaultValue={topic?.[field]} />
          </label>
        ))}
        <label>
          Category
          <select name="category">
            {[...new Set([topic?.category ?? "", ...memory.categories])].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        {passages.length > 0 && <p class="dim">A ticked passage is stored in the memory, and so shared with it.</p>}
        {passages.map(({ number, text, quoted }) => (
          <label key={number} class="tick">
            <input type="checkbox" name={`${number}`} defaultChecked={quoted} />
            {text}
          </label>
        ))}
      </Form>
    </article>
  );
}
