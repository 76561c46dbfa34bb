import "@vscode/codicons/dist/codicon.css";
import "./style.css";
import { render } from "preact";
import type { Reply, Screen } from "../src/screens";
import { request } from "./host";
import { Memory } from "./memory";
import { Markdown, Notice } from "./parts";
import { ReviewForm } from "./review";
import { Settings } from "./settings";

let screen: Screen | undefined;
let key = "";

addEventListener("message", ({ data }: MessageEvent<Reply>) => {
  if ("id" in data) return;
  if ("screen" in data) {
    if (data.key !== key) scrollTo(0, 0);
    ({ screen, key } = data);
  }
  const page = screen && drawn(screen);
  render(
    <main key={key}>
      <Notice text={"problem" in data ? data.problem : ""} level="error" />
      {page}
    </main>,
    document.body,
  );
});
void request("ready");

function drawn(shown: Screen) {
  switch (shown.kind) {
    case "memory":
      return <Memory page={shown.page} push={shown.push} />;
    case "markdown":
      return <Markdown text={shown.markdown} />;
    case "review":
      return <ReviewForm key={JSON.stringify(shown.review)} review={shown.review} />;
    case "settings":
      return <Settings configuration={shown.configuration} />;
  }
}
