import type { Configuration, Setting } from "../src/protocol.generated";
import { useRequest } from "./host";
import { Heading, Markdown, Notice, Tool } from "./parts";

export function Settings({ configuration: { path, settings } }: { configuration: Configuration }) {
  return (
    <>
      <Heading title="Settings" facts={["Shared with the command line and your other editors", path]} />
      {settings
        .filter((one) => !one.unused)
        .map((one) => (
          <Entry key={one.key} setting={one} />
        ))}
    </>
  );
}

function Entry({ setting }: { setting: Setting }) {
  const { ask, error } = useRequest();
  const { key, isSet, description, problem } = setting;
  return (
    <div class={isSet ? "setting set" : "setting"}>
      <div>
        <label for={key}>{key}</label>
        <Markdown text={description} />
      </div>
      <Control
        key={`${setting.value}`}
        setting={setting}
        set={(value) => ask("configure", { set: { [key]: value } })}
      />
      <span>
        {isSet && <Tool label={`Reset ${key}`} icon="discard" onClick={() => ask("configure", { remove: [key] })} />}
      </span>
      <Notice text={error || problem || ""} level="error" />
    </div>
  );
}

function Control({ setting, set }: { setting: Setting; set: (value: unknown) => void }) {
  const { key: id, type, value, choices } = setting;
  if (type === "boolean") {
    return (
      <input id={id} type="checkbox" defaultChecked={!!value} onChange={(event) => set(event.currentTarget.checked)} />
    );
  }
  if (type === "enum") {
    return (
      <select id={id} value={`${value}`} onChange={(event) => set(event.currentTarget.value)}>
        {choices.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    );
  }
  const shown = `${value ?? ""}`;
  const look = setting.secret ? ({ type: "password", placeholder: shown } as const) : { defaultValue: shown };
  return <input id={id} {...look} onChange={(event) => set(event.currentTarget.value || null)} />;
}
