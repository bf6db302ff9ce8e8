import { Anchor, Badge, Text, UnstyledButton } from "@mantine/core";
import { IconArrowNarrowRight, IconDatabase } from "@tabler/icons-react";
import { useState } from "react";
import { Breakable } from "../../shared/Breakable";
import { titleOf } from "../../shared/project";
import { COLORS, type Point, type Step } from "./paths";

const AT_FIRST = 100;

const USES: Record<Step["use"], string> = {
  copy: "copied",
  derived: "worked out",
  aggregate: "aggregated",
  condition: "condition",
  filter: "filter",
  join: "join key",
  group: "group key",
  key: "key",
  order: "order",
  check: "may reject",
  named: "named",
  rows: "rows",
};

function End({ point: { flow, place, column }, isPlaced }: { point: Point; isPlaced?: boolean }) {
  const name = column === "*" ? "other columns" : (column ?? "the rows");
  return (
    <span className="lineage-end" title={`${place}: ${name}`}>
      {flow === null && <IconDatabase size={13} />}
      {(flow === null || isPlaced) && (
        <Text span c="dimmed">
          <Breakable name={place} />
        </Text>
      )}
      <Text span fs={column && column !== "*" ? undefined : "italic"} children={name} />
    </span>
  );
}

interface Props {
  title: string;
  steps: Step[];
  /** The flow that is open. */
  path: string;
  onOpen: (step: Step) => void;
}

export function Steps({ title, steps, path, onOpen }: Props) {
  const [most, setMost] = useState(AT_FIRST);
  if (!steps.length) return null;
  return (
    <div role="group" aria-label={title}>
      <div className="caption">{title}</div>
      {steps.slice(0, most).map((step, index) => (
        <UnstyledButton
          key={index}
          className="row lineage-step"
          disabled={step.flow === null}
          onClick={() => onOpen(step)}
        >
          <Text span truncate title={[step.flow, step.stage].join(" ")}>
            {step.flow !== path && (
              <Text span c="dimmed" children={step.flow ? `${titleOf(step.flow)} › ` : "pattern"} />
            )}
            <b>{step.stage}</b>
          </Text>
          <Badge
            size="xs"
            tt="none"
            color={step.is_direct ? COLORS.value : COLORS.rows}
            title={step.is_certain ? undefined : "This rests on columns that only a run will know."}
          >
            {USES[step.use] + (step.is_certain ? "" : "?")}
          </Badge>
          <span className="lineage-ends">
            <End point={step.source} isPlaced={step.use === "join"} />
            {step.is_direct && <IconArrowNarrowRight size={14} aria-label="to" />}
            {step.is_direct && <End point={step.target} />}
            {step.expression && <code>{step.expression}</code>}
          </span>
        </UnstyledButton>
      ))}
      {steps.length > most && (
        <Anchor component="button" size="xs" m={8} onClick={() => setMost(most * 4)}>
          Show more of the {steps.length.toLocaleString()} steps
        </Anchor>
      )}
    </div>
  );
}
