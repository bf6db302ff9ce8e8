import { Select } from "@mantine/core";
import { modals } from "@mantine/modals";
import type { Editor } from "./editor";

/** Goes to a stage by its name, its type or a word of its summary. */
export function askForStage({ check, kinds, goTo }: Editor) {
  const options = check.stages.map(({ name, type, summary }) => ({
    value: name,
    label: [name, kinds.get(type)?.title ?? type, summary].filter(Boolean).join(" · "),
  }));
  modals.open({
    title: "Find a stage",
    children: (
      <Select
        aria-label="Stage"
        placeholder="Its name, its type or a word of its summary"
        nothingFoundMessage="No stage matches"
        searchable
        limit={50}
        data={options}
        onChange={(name) => {
          modals.closeAll();
          goTo(name);
        }}
        data-autofocus
      />
    ),
  });
}
