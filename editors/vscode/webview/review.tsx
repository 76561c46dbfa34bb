import { useState } from "preact/hooks";
import type { Review, Reviewed } from "../src/screens";
import { request, useRequest } from "./host";
import { Form, Heading, Markdown, Notice } from "./parts";

export function ReviewForm({ review }: { review: Review }) {
  const { ask, ...state } = useRequest();
  const [body, setBody] = useState(review.body);
  const hasTitle = review.title !== undefined;
  const submit = (values: FormData, button: number) =>
    ask("submit", { button, body, title: `${values.get("title") ?? ""}` } satisfies Reviewed);
  return (
    <>
      <Heading title={review.heading} facts={review.facts} />
      <Form buttons={review.buttons} {...state} onSubmit={submit} onCancel={() => request("cancel")}>
        {hasTitle && (
          <label>
            Title
            <input name="title" defaultValue={review.title} readOnly={review.isTitleFixed} />
          </label>
        )}
        <label>
          {hasTitle ? "Description" : "Message"}
          <textarea class="code" value={body} onInput={(event) => setBody(event.currentTarget.value)} />
        </label>
        {review.warnings.map((text) => (
          <Notice key={text} text={text} />
        ))}
        {review.question && <p>{review.question}</p>}
      </Form>
      {review.list.length > 0 && (
        <ul class="card list code">
          {review.list.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      )}
      {hasTitle && (
        <section>
          <h3>Preview</h3>
          <div class="card">
            <Markdown text={body} />
          </div>
        </section>
      )}
    </>
  );
}
