import { Anchor, Box, Button, Group, Input, Select, Stack, Text, TextInput } from "@mantine/core";
import type { TextInputProps } from "@mantine/core";
import { IconArrowsUpDown, IconExternalLink, IconStack2 } from "@tabler/icons-react";
import { useState } from "react";
import { inputLabel } from "../canvas/elements";
import { outputName, type Link, type Stage } from "../canvas/graph";
import { StageIcon } from "../canvas/StageIcon";
import { SettingsForm } from "../forms/SettingsForm";
import { counted } from "../shared/format";
import { messageOf } from "../shared/notices";
import { Empty } from "../shared/States";
import { perform, type Commands } from "./commands";
import { onlyStage, useEditor } from "./editor";
import { applyEdits, edit, endOf } from "./edits";
import { change } from "./work";

interface NameProps extends TextInputProps {
  name: string;
  onRename: (name: string) => Promise<unknown>;
}

/** A name that takes effect on Enter or on leaving the field, since a rename reaches far. */
function NameInput({ name, onRename, ...rest }: NameProps) {
  const [typed, setTyped] = useState(name);
  const [error, setError] = useState<string>();
  function finish() {
    setError(undefined);
    if (typed.trim() !== name) onRename(typed.trim()).catch((why) => setError(messageOf(why)));
  }
  return (
    <TextInput
      value={typed}
      error={error}
      readOnly={!useEditor().mayEdit}
      spellCheck={false}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={finish}
      onKeyDown={(event) => {
        if (event.key === "Enter") event.currentTarget.blur();
        if (event.key === "Escape") setTyped(name);
      }}
      {...rest}
    />
  );
}

function LinkName({ link }: { link: Link }) {
  const editor = useEditor();
  return (
    <NameInput
      key={link.name}
      w={96}
      aria-label={`Name of the link from ${outputName(link.source, link.port)}`}
      placeholder="Link name"
      name={link.name ?? ""}
      onRename={(name) => applyEdits(editor, [{ op: "rename_link", ...endOf(link), name }])}
    />
  );
}

/** A stage's links as fields, which is also how they are made without a mouse. */
function Inputs({ stage, commands }: { stage: Stage; commands: Commands }) {
  const editor = useEditor();
  const { stages, links } = editor.check;
  const outputs = new Map(
    stages
      .filter(({ name }) => name !== stage.name)
      .flatMap(({ name, ports }) =>
        ports.map((port) => [outputName(name, port.name), { source: name, port: port.name }]),
      ),
  );
  function relink(role: string, output: string | null) {
    const end = { target: stage.name, role };
    const from = output === null ? undefined : outputs.get(output);
    edit(editor, [from ? { op: "connect", ...from, ...end } : { op: "disconnect", ...end }]);
  }
  return (
    <Stack gap={4} role="group" aria-label="Inputs">
      <Group justify="space-between">
        <Input.Label size="xs">
          {editor.kind === "sequence" ? "After" : stage.inputs.length > 1 ? "Inputs" : "Input"}
        </Input.Label>
        {commands.swap.run && (
          <Button
            variant="subtle"
            size="compact-xs"
            leftSection={<IconArrowsUpDown size={13} />}
            onClick={() => perform(commands.swap)}
          >
            Swap inputs
          </Button>
        )}
      </Group>
      {stage.inputs.map(({ role }, index) => {
        const link = links.find((each) => each.target === stage.name && each.role === role);
        const label = inputLabel(stage, index);
        const output = link && outputName(link.source, link.port);
        return (
          <Group key={role} gap={4} justify="flex-end" align="flex-start">
            {label && (
              <Text size="xs" c="dimmed" lh="30px" w={label.length > 2 ? 74 : 14} flex="none">
                {label}
              </Text>
            )}
            <Select
              flex={1}
              // A long name takes the row, and the link's own name goes below it.
              miw={`min(${(output?.length ?? 0) + 6}ch, 100% - 78px)`}
              aria-label={`Input ${label}`.trim()}
              title={output}
              placeholder="Not linked"
              searchable
              clearable
              allowDeselect={false}
              limit={50}
              readOnly={!editor.mayEdit}
              data={[...outputs.keys()]}
              value={output ?? null}
              onChange={(chosen) => relink(role, chosen)}
            />
            {link && editor.kind === "flow" && <LinkName link={link} />}
          </Group>
        );
      })}
    </Stack>
  );
}

function Help({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  const [first, ...more] = text.replaceAll("`", "").split("\n\n");
  return (
    <Text size="xs" c="dimmed">
      {isOpen ? [first, ...more].join(" ") : first}{" "}
      {more.length > 0 && (
        <Anchor component="button" size="xs" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Less" : "More"}
        </Anchor>
      )}
    </Text>
  );
}

interface Props {
  commands: Commands;
  focus?: (string | number)[];
}

export function SettingsPanel({ commands, focus }: Props) {
  const editor = useEditor();
  const { selection, check } = editor;
  const stage = onlyStage(editor);
  const kind = stage && editor.kinds.get(stage.type);
  if (selection.stages.length > 1) {
    return (
      <Empty icon={IconStack2} title={`${counted(selection.stages.length, "stage")} selected`}>
        Move, copy or delete them together.
      </Empty>
    );
  }
  return (
    <section key={stage?.name} className="column" aria-label="Settings" data-own-keys>
      <div className="bar" style={{ padding: "4px 12px" }}>
        {stage ? (
          <>
            <StageIcon kind={kind} size={24} />
            <NameInput
              flex={1}
              aria-label="Stage name"
              styles={{ input: { fontWeight: 600 } }}
              name={stage.name}
              onRename={(name) => applyEdits(editor, [{ op: "rename", stage: stage.name, name }])}
            />
            <Text size="xs" c="dimmed" maw={112} lh={1.15} ta="right">
              {kind?.title ?? stage.type}
            </Text>
          </>
        ) : (
          <Text fw={600}>{editor.kind === "flow" ? "Flow settings" : "Sequence settings"}</Text>
        )}
      </div>
      <Box className="rest" p={12}>
        <Stack gap="sm">
          {kind && <Help text={kind.help} />}
          {commands.open.run && (
            <Button
              variant="default"
              leftSection={<IconExternalLink size={14} />}
              onClick={() => perform(commands.open)}
            >
              {commands.open.label}
            </Button>
          )}
          {stage && stage.inputs.length > 0 && <Inputs stage={stage} commands={commands} />}
          <SettingsForm
            draft={editor.draft}
            check={check}
            stage={stage?.name ?? null}
            readOnly={!editor.mayEdit}
            focus={focus}
            onChange={(document) => change(editor.key, document, `settings of ${stage?.name}`)}
            onEdit={(made) => edit(editor, [made])}
          />
        </Stack>
      </Box>
    </section>
  );
}
