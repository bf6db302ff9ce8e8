/** What a run's page shows around its canvas. */

import { Select, Text } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { MOST_REJECTS, RejectedRows } from "../../runs/RejectedRows";
import type { Run } from "../../runs/run";
import { RunStatus } from "../../runs/RunStatus";
import { formatCount, formatSeconds, formatTime } from "../../shared/format";
import { consoleUrl, titleOf, useProject } from "../../shared/project";
import { Empty } from "../../shared/States";
import { Listing } from "../Listing";
import { Dim, Facts, Go } from "../Page";
import { Duration } from "../times";
import { RowsMoved, starterOf, versionOf } from "./RunTable";

const NONE_MOVED = "None in or out of a file or a database";

export function RunFacts({ run }: { run: Run }) {
  const project = useProject();
  const { parent, parameters, started, ended, attempt = 1 } = run;
  const hasRun = !["queued", "missed"].includes(run.status);
  return (
    <section className="rest" style={{ height: "100%", padding: 12 }} aria-label="About this run">
      <Facts
        of={{
          [run.kind === "sequence" ? "Sequence" : "Flow"]: titleOf(run.flow),
          Version: versionOf(run),
          "Started by": parent ? (
            <Go to={consoleUrl(project, "runs", parent)}>A sequence</Go>
          ) : (
            starterOf(run)
          ),
          Time: hasRun && `${formatTime(started)}${ended ? ` to ${formatTime(ended)}` : ""}`,
          Duration: hasRun && <Duration of={run} />,
          "Rows moved": hasRun && (run.rows_moved ? formatCount(run.rows_moved) : NONE_MOVED),
          Attempt: attempt > 1 && attempt,
          Environment: run.environment,
          Run: run.id,
        }}
      />
      {Object.keys(parameters).length > 0 && (
        <>
          <div className="caption" style={{ padding: "14px 0 5px" }}>
            Parameters
          </div>
          <Facts of={parameters} />
        </>
      )}
    </section>
  );
}

export function StageCounts({ run: { rows = {}, seconds = {} } }: { run: Run }) {
  return (
    <Listing
      label="Row counts"
      rows={Object.entries(rows)}
      rowKey={([output]) => output}
      empty="No rows have been counted."
      columns={[
        { title: "Stage or port", cell: ([output]) => output },
        { title: "Rows", width: 140, right: true, cell: ([, count]) => formatCount(count) },
        {
          title: "Time",
          width: 140,
          right: true,
          cell: ([output]) => Object.hasOwn(seconds, output) && formatSeconds(seconds[output]!),
        },
      ]}
    />
  );
}

export function Steps({ run }: { run: Run }) {
  const project = useProject();
  return (
    <Listing
      label="Steps"
      rows={run.steps}
      rowKey={({ key }) => key}
      empty="No step has started."
      columns={[
        {
          title: "Step",
          width: 220,
          cell: ({ key, run }) =>
            run ? <Go to={consoleUrl(project, "runs", run)}>{key}</Go> : key,
        },
        {
          title: "Status",
          cell: ({ status = "running", warnings, error }) => (
            <span title={error ?? undefined}>
              <RunStatus run={{ status, warnings }} /> <Dim>{error}</Dim>
            </span>
          ),
        },
        { title: "Started", width: 90, cell: ({ started }) => started && formatTime(started) },
        { title: "Attempts", width: 80, right: true, cell: ({ attempts }) => attempts || "" },
        {
          title: "Rows moved",
          width: 100,
          right: true,
          cell: (step) => <RowsMoved of={step} />,
        },
        { title: "Duration", width: 96, right: true, cell: (step) => <Duration of={step} /> },
      ]}
    />
  );
}

interface RejectsProps {
  run: Run;
  mayRead: boolean;
  /** An empty name stands for the rows that failed the run. */
  stage?: string;
  onStage: (stage: string) => void;
}

export function Rejects({ run, mayRead, stage, onStage }: RejectsProps) {
  const project = useProject();
  if (!mayRead) {
    return (
      <Empty icon={IconLock} title="Rejected rows are for operators">
        They hold the data itself, which a viewer may not read.
      </Empty>
    );
  }
  const choices = [
    ...(run.has_bad_rows ? [{ value: "", label: "The rows that failed the run" }] : []),
    ...run.kept_rejects.map((value) => ({ value, label: `Rejected by ${value}` })),
  ];
  const chosen = stage ?? choices[0]?.value;
  return (
    <div className="column">
      <div className="bar" style={{ padding: "5px 10px" }}>
        <Select
          w={280}
          aria-label="Which rows"
          allowDeselect={false}
          data={choices}
          value={chosen}
          onChange={(value) => onStage(value!)}
        />
        <Text size="xs" c="dimmed">
          At most the first {formatCount(MOST_REJECTS)} are shown.
        </Text>
      </div>
      <div className="rest">
        <RejectedRows project={project} run={run.id} stage={chosen || undefined} />
      </div>
    </div>
  );
}
