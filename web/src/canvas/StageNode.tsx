import { Badge, Tooltip } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { Handle, Position, useUpdateNodeInternals, type NodeProps } from "@xyflow/react";
import { useDidUpdate } from "@mantine/hooks";
import { memo, useState, type CSSProperties } from "react";
import { Breakable } from "../shared/Breakable";
import { counted } from "../shared/format";
import type { StageElement } from "./elements";
import { handleId } from "./graph";
import { StageIcon } from "./StageIcon";

/** A longer name is set smaller, on up to two lines. */
const SHORT_NAME = 12;

/** Mounted only under the pointer, since hundreds of idle tooltips would slow the canvas. */
function Explanation({ mark, description }: StageElement["data"]) {
  const lines = mark.problems ?? [mark.hint ?? description].filter(Boolean);
  if (!lines.length) return null;
  return (
    <Tooltip opened offset={14} label={lines.join("\n")} style={{ whiteSpace: "pre-wrap" }}>
      <div className="stage-anchor" />
    </Tooltip>
  );
}

export const StageNode = memo(function StageNode({ id, data, dragging }: NodeProps<StageElement>) {
  const { name, type, summary, conditions, kind, inputs, ports, mark } = data;
  const [isHovered, setHovered] = useState(false);
  const remeasure = useUpdateNodeInternals();
  useDidUpdate(() => remeasure(id), [inputs, ports]);
  const problems = mark.problems?.length ?? 0;
  const shade = mark.color && { "--shade": `var(--mantine-color-${mark.color}-filled)` };
  return (
    <div
      className="stage"
      data-faulty={problems > 0 || undefined}
      data-unconverted={type === "unconverted" || undefined}
      data-faded={mark.isFaded}
      data-shaded={mark.color}
      style={{ ...shade, "--open-height": `${data.openHeight}px` } as CSSProperties}
      onMouseEnter={() => setHovered(true)}
      onMouseLeave={() => setHovered(false)}
    >
      <div className="stage-head">
        <StageIcon kind={kind} size={26} />
        <div>
          <div
            className="stage-name"
            title={name}
            data-long={name.length > SHORT_NAME || undefined}
          >
            <Breakable name={name} />
          </div>
          <div className="stage-type">{kind?.title ?? type}</div>
        </div>
      </div>
      <div className="stage-summary" title={summary}>
        {summary}
      </div>
      {(["target", "source"] as const).flatMap((side) =>
        (side === "target" ? inputs : ports).map((spot) => (
          <Handle
            key={side + spot.name}
            id={handleId(spot.name)}
            type={side}
            position={side === "target" ? Position.Left : Position.Right}
            style={{ top: spot.y }}
            data-port={spot.name}
            data-kind={spot.kind}
            data-spare={spot.isSpare || undefined}
            data-linked={spot.isLinked || undefined}
          >
            {spot.label && <span>{spot.label}</span>}
          </Handle>
        )),
      )}
      {conditions.length > 0 && (
        <div className="stage-conditions" title={conditions.join("\n")}>
          <div>{conditions[0]}</div>
          <div>{conditions.length > 2 ? `and ${conditions.length - 1} more` : conditions[1]}</div>
        </div>
      )}
      {mark.label && (
        <Badge
          className="stage-label"
          size="xs"
          variant="filled"
          tt={mark.isLabelName ? "none" : undefined}
          color={mark.color ?? "gray"}
        >
          {mark.label}
        </Badge>
      )}
      {problems > 0 && (
        <div className="stage-flag" role="img" aria-label={counted(problems, "problem")}>
          {problems}
        </div>
      )}
      {mark.isCompiled && (
        <div className="stage-flag" data-good role="img" aria-label="Compiled">
          <IconCheck size={11} style={{ strokeWidth: 3.5 }} />
        </div>
      )}
      {isHovered && !dragging && <Explanation {...data} />}
    </div>
  );
});
