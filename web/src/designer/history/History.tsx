import { Button, Select, Text, UnstyledButton } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconArrowRight } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { FlowView } from "../../canvas/FlowView";
import { formatMoment } from "../../shared/format";
import { tell } from "../../shared/notices";
import { titleOf } from "../../shared/project";
import { useFiles } from "../../shared/session";
import { Split } from "../../shared/Split";
import { Loaded } from "../../shared/States";
import { useVersions } from "../../shared/versions";
import type { Editor } from "../editor";
import { change } from "../work";
import { DifferenceList } from "./DifferenceList";
import { useComparison, type Side } from "./sides";

type Version = Schemas["Version"];
type Purpose = "history" | "other" | "saved";

interface PickerProps {
  editor: Editor;
  label: string;
  side: Side;
  onChange: (side: Side) => void;
}

function SidePicker({ editor: { project, kind, path }, label, side, onChange }: PickerProps) {
  const files = useFiles(project).data?.filter((file) => file.kind === kind) ?? [];
  const versions = useVersions(project, side.path).data?.versions ?? [];
  return (
    <>
      <Select
        w={200}
        aria-label={`${label}: ${kind}`}
        searchable
        allowDeselect={false}
        data={files.map((file) => ({
          value: file.path,
          label: file.path.replace(/^(flows|sequences)\/|\.ya?ml$/g, ""),
        }))}
        value={side.path}
        onChange={(other) => onChange({ path: other!, version: other === path ? "open" : "saved" })}
      />
      <Select
        w={120}
        aria-label={`${label}: version`}
        allowDeselect={false}
        data={[
          ...(side.path === path ? [{ value: "open", label: "Your draft" }] : []),
          { value: "saved", label: "As saved" },
          ...versions.map(({ number }) => ({ value: String(number), label: `Version ${number}` })),
        ]}
        value={side.version}
        onChange={(version) => onChange({ ...side, version: version as Side["version"] })}
      />
    </>
  );
}

function VersionList(props: {
  versions: Version[];
  current?: string;
  onPick: (n: number) => void;
}) {
  return (
    <nav className="rest" style={{ height: "100%", padding: 4 }} aria-label="Versions">
      {props.versions.map(({ number, message, author, time }) => (
        <UnstyledButton
          key={number}
          className="row"
          display="block"
          py={6}
          aria-current={String(number) === props.current}
          onClick={() => props.onPick(number)}
        >
          <Text fw={600}>Version {number}</Text>
          <Text style={{ overflowWrap: "anywhere" }}>{message}</Text>
          <Text size="xs" c="dimmed">
            {[author, formatMoment(time)].filter(Boolean).join(" · ")}
          </Text>
        </UnstyledButton>
      ))}
      {!props.versions.length && (
        <Text c="dimmed" p="xs">
          There are no versions yet. Check in to keep one.
        </Text>
      )}
    </nav>
  );
}

function Comparison({
  editor,
  first,
  versions,
}: {
  editor: Editor;
  first: Side;
  versions?: Version[];
}) {
  const { path, kind } = editor;
  const [before, setBefore] = useState(first);
  const [after, setAfter] = useState<Side>({ path, version: "open" });
  const [only, setOnly] = useState<string[]>([]);
  const comparison = useComparison(editor, [before, after]);
  const version = before.path === path && Number(before.version) ? before.version : undefined;
  function restore() {
    change(editor.key, comparison.data!.older);
    modals.closeAll();
    tell(`Your draft is now version ${version}. Save to keep it, or undo.`);
  }
  const pick = (number: number) => setBefore({ path, version: `${number}` });
  const list = versions && <VersionList versions={versions} current={version} onPick={pick} />;
  return (
    <div className="column">
      <div className="bar" style={{ padding: "0 16px 8px" }}>
        <SidePicker editor={editor} label="From" side={before} onChange={setBefore} />
        <IconArrowRight />
        <SidePicker editor={editor} label="To" side={after} onChange={setAfter} />
        <div className="rest" />
        {version && editor.mayEdit && (
          <Button variant="default" disabled={!comparison.data} onClick={restore}>
            Restore version {version}
          </Button>
        )}
      </div>
      <div className="rest">
        <Split name="the versions" side="left" size={220} panel={list}>
          <Loaded key={JSON.stringify([before, after])} query={comparison}>
            {({ differences, graph, layout, marks }) => (
              <Split
                name="the differences"
                side="right"
                size={280}
                panel={
                  <div className="rest" style={{ height: "100%" }}>
                    <DifferenceList differences={differences} only={only} />
                  </div>
                }
              >
                <FlowView
                  {...{ kind, graph, layout, marks }}
                  onSelect={({ stages }) => setOnly(stages.map(({ name }) => name))}
                />
              </Split>
            )}
          </Loaded>
        </Split>
      </div>
    </div>
  );
}

function History({ editor, purpose }: { editor: Editor; purpose: Purpose }) {
  const { project, path, kind } = editor;
  const history = useVersions(project, path);
  const other = useFiles(project).data?.find((file) => file.kind === kind && file.path !== path);
  if (purpose !== "history") {
    const first = (purpose === "other" && other?.path) || path;
    return <Comparison editor={editor} first={{ path: first, version: "saved" }} />;
  }
  return (
    <Loaded query={history}>
      {({ versions }) => (
        <Comparison
          editor={editor}
          versions={versions}
          first={{ path, version: versions[0] ? `${versions[0].number}` : "saved" }}
        />
      )}
    </Loaded>
  );
}

export function showComparison(editor: Editor, purpose: Purpose) {
  modals.open({
    title: `${purpose === "history" ? "History of" : "Compare"} ${titleOf(editor.path)}`,
    size: "100%",
    xOffset: 20,
    yOffset: 20,
    styles: { body: { height: "calc(100dvh - 100px)", padding: 0 } },
    children: <History editor={editor} purpose={purpose} />,
  });
}
