import { useState } from "preact/hooks";
import type { Editable, MemoryPage, PageRow, Part, PushState, Quote, TopicCard } from "../src/protocol.generated";
import { RecapForm, TopicForm } from "./editing";
import { useRequest } from "./host";
import { Heading, Icon, Markdown, Notice, Tool } from "./parts";

const ACTIONS = {
  regenerate: ["Regenerate", "sparkle"],
  share: ["Share", "cloud-upload"],
  export: ["Export", "export"],
  forget: ["Forget", "trash"],
} as const;

export function Memory({ page, push }: { page: MemoryPage; push?: PushState }) {
  const { ask, busy, error } = useRequest();
  // `at` is a topic's place from 0. One past the last adds a topic.
  const [editing, setEditing] = useState<{ at: number | "recap"; memory: Editable }>();
  const canEdit = page.actions.includes("edit") && !editing;
  const edit = (at: number | "recap") => ask("edit", null, (memory: Editable) => setEditing({ at, memory }));
  const done = () => setEditing(undefined);
  const form = (at: number) => editing?.at === at && <TopicForm key={at} memory={editing.memory} at={at} done={done} />;
  return (
    <>
      <Heading title={page.title} facts={page.facts} />
      <div class="buttons">
        {page.actions
          .filter((action) => action !== "edit")
          .map((action) => (
            <button key={action} disabled={busy} onClick={() => ask(action)}>
              <Icon name={ACTIONS[action][1]} />
              {action === "share" ? push?.label : ACTIONS[action][0]}
            </button>
          ))}
      </div>
      <Notice text={error} level="error" />
      {page.notices.map((text) => (
        <Notice key={text} text={text} />
      ))}
      {editing?.at === "recap" ? (
        <RecapForm memory={editing.memory} done={done} />
      ) : (
        <div class="recap">
          {page.recap ? <Markdown text={page.recap} /> : <span class="dim">No recap.</span>}
          {canEdit && <Tool label="Edit the recap" icon="edit" onClick={() => edit("recap")} />}
        </div>
      )}
      {page.topics.map(
        (topic, at) => form(at) || <Topic key={at} topic={topic} edit={canEdit ? () => edit(at) : undefined} />,
      )}
      {form(page.topics.length)}
      {canEdit && (
        <button class="link" onClick={() => edit(page.topics.length)}>
          <Icon name="add" />
          Add a topic
        </button>
      )}
      {page.sections.map(({ title, rows }) => (
        <section key={title}>
          <h3>
            {title} <span class="tag">{rows.length}</span>
          </h3>
          {rows.map((row, at) => (
            <Row key={at} row={row} />
          ))}
        </section>
      ))}
      <footer>{page.footer}</footer>
    </>
  );
}

function Topic({ topic, edit }: { topic: TopicCard; edit?: () => void }) {
  return (
    <article class="card">
      <div class="title">
        <h2>{topic.title}</h2>
        {topic.tags.map((tag) => (
          <span key={tag} class="tag">
            {tag}
          </span>
        ))}
        {edit && <Tool label={`Edit ${topic.title}`} icon="edit" onClick={edit} />}
      </div>
      {topic.parts.map((part) => (
        <Fold key={part.field} part={part} />
      ))}
    </article>
  );
}

function Fold({ part }: { part: Part }) {
  return (
    <details class={`part ${part.field}`} open={part.open}>
      <summary>
        <Icon name="chevron-right" />
        {part.label}
      </summary>
      <Body {...part} />
    </details>
  );
}

function Row({ row }: { row: PageRow }) {
  const { ask, error } = useRequest();
  const words = (
    <>
      <span>{row.label}</span>
      <span class="dim">{row.detail}</span>
    </>
  );
  if (row.markdown || row.quotes.length) {
    return (
      <details>
        <summary class="row">
          <Icon name="chevron-right" />
          {words}
        </summary>
        <Body {...row} />
      </details>
    );
  }
  const icon = row.commit ? "git-commit" : row.file ? "file-code" : row.url && "link-external";
  return (
    <>
      <button class="row" disabled={!icon} title={row.url} onClick={() => ask("open", row)}>
        <Icon name={icon || "dash"} />
        {words}
      </button>
      <Notice text={error} level="error" />
    </>
  );
}

function Body({ markdown, quotes }: { markdown: string; quotes: Quote[] }) {
  return (
    <div class="body">
      <Markdown text={markdown} />
      {quotes.map(({ speaker, text }, at) => (
        <blockquote key={at} class="said">
          <cite>{speaker}</cite>
          {text}
        </blockquote>
      ))}
    </div>
  );
}
