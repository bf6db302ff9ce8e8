/** A form made from the fields that the server gives for a stage, a flow or a connection. */

import { Anchor, Badge, Input, Modal, Tooltip } from "@mantine/core";
import { IconArrowsDiagonal, IconChevronRight, IconHelpCircle } from "@tabler/icons-react";
import { createContext, memo, use, useEffect, useId, useRef, useState } from "react";
import { IconButton } from "../shared/IconButton";
import { Control } from "./Control";
import { isBlank, textOf, valueAt, withValue, type Field, type Path } from "./draft";
import "./forms.css";
import { GroupSwitch } from "./nested";
import { Problems, Prose } from "./Problems";
import { FormScope, isWithin, ownProblems, useScope, type ControlProps, type Scope } from "./scope";

const GRIDS = ["declarations", "mapping", "map"];
const TYPED_IN = "input:not([type=hidden]), textarea, select, .cm-content";

/** Told of the setting that has the focus, so that its help is shown at the foot of the form. */
const Explaining = createContext<(field: Field) => void>(() => {});

export function Form({ fields, scope }: { fields: Field[]; scope: Scope }) {
  const { settings, setSettings, problems, readOnly } = scope;
  const [explained, explain] = useState<Field>();
  const others = problems.filter(({ at }) => !fields.some(({ name }) => name === at[0]));
  const strangers = others.filter(({ code }) => code === "unknown-setting");
  return (
    <FormScope value={scope}>
      <fieldset className="form" disabled={readOnly}>
        {others.length > 0 && (
          <div className="form-problems">
            <Problems problems={others} />
            {strangers.map(({ at: [name] }) => (
              <Anchor
                key={name}
                component="button"
                type="button"
                size="xs"
                onClick={() => setSettings(withValue(settings, String(name), undefined))}
              >
                Remove the setting {name}
              </Anchor>
            ))}
          </div>
        )}
        <Explaining value={explain}>
          <Fields fields={fields} at={[]} value={settings} onChange={setSettings} />
        </Explaining>
        {!scope.showsHelp && (
          <div className="form-help" role="note" aria-live="polite">
            {explained && (
              <p>
                <b>{explained.label}.</b> <Prose text={explained.help} />
              </p>
            )}
          </div>
        )}
      </fieldset>
    </FormScope>
  );
}

interface FieldsProps {
  fields: Field[];
  at: Path;
  value: unknown;
  onChange: (value: Record<string, unknown>) => void;
}

export function Fields({ fields, at, value, onChange }: FieldsProps) {
  const { stage, problems, focus } = useScope();
  const isSet = ({ name }: Field) => !isBlank(valueAt(value, name));
  const inForce = (name: string) =>
    stage?.implied[name] ||
    textOf(valueAt(value, name)) ||
    fields.find((each) => each.name === name)?.default;
  const relevant = fields.filter(
    (field) =>
      !field.when || isSet(field) || field.when.values.includes(inForce(field.when.setting) ?? ""),
  );
  const setting = (field: Field) => (
    <Setting
      key={field.name}
      field={field}
      label={field.label}
      at={[...at, field.name]}
      value={valueAt(value, field.name)}
      onChange={(changed) => {
        // An optional group is on while it is there, even with nothing in it.
        const isGone = field.control === "group" ? changed === undefined : isBlank(changed);
        onChange(withValue(value, field.name, isGone ? undefined : changed));
      }}
    />
  );
  const advanced = relevant.filter((field) => field.is_advanced);
  const pointed = [...problems.map((problem) => problem.at), focus ?? []];
  const isWanted = advanced.some(({ name }) => pointed.some((to) => isWithin(to, [...at, name])));
  const [isOpen, setOpen] = useState(false);
  if (isWanted && !isOpen) setOpen(true);
  const count = advanced.filter(isSet).length;
  return (
    <>
      {relevant.filter((field) => !field.is_advanced).map(setting)}
      {advanced.length > 0 && (
        <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>
            <IconChevronRight size={14} />
            {at.length ? "More" : "Advanced"}
            {count > 0 && <Badge color="gray">{count} set</Badge>}
          </summary>
          {isOpen && <div className="form advanced">{advanced.map(setting)}</div>}
        </details>
      )}
    </>
  );
}

const HelpMark = memo(function HelpMark({ text }: { text: string }) {
  return (
    <Tooltip label={<Prose text={text} />} openDelay={100} maw={300}>
      <IconHelpCircle size={13} className="setting-help" tabIndex={-1} aria-hidden />
    </Tooltip>
  );
});

function Setting(props: ControlProps) {
  const { field, at } = props;
  const { problems, focus, showsHelp, readOnly } = useScope();
  const explain = use(Explaining);
  const id = useId();
  const [isEnlarged, setEnlarged] = useState(false);
  const own = ownProblems(problems, props);
  const element = useRef<HTMLDivElement>(null);
  const aim = focus && at.length === 1 && isWithin(focus, at) ? focus : undefined;
  useEffect(() => {
    if (!aim) return;
    const within = element.current?.querySelector("[data-aimed]") ?? element.current;
    within?.scrollIntoView({ block: "nearest" });
    // An expression's editor is drawn only after its form.
    const frame = requestAnimationFrame(() =>
      [...(within?.querySelectorAll<HTMLElement>(TYPED_IN) ?? [])]
        .at(within === element.current ? 0 : -1)
        ?.focus(),
    );
    return () => cancelAnimationFrame(frame);
  }, [aim]);

  const control = <Control {...props} id={id} invalid={own.length > 0} />;
  const shown = <Problems problems={own} depth={at.length} />;
  const isTick = field.control === "boolean" && field.default !== null;
  const isSwitched = field.control === "group" && !field.is_required;
  return (
    <div
      className="setting"
      ref={element}
      data-setting={field.name}
      data-control={field.control}
      onFocusCapture={() => field.help && explain(field)}
    >
      <div className="setting-head">
        {isTick && control}
        {isSwitched && <GroupSwitch {...props} id={id} />}
        <Input.Label
          htmlFor={id}
          required={field.is_required}
          fw={isTick || isSwitched ? 400 : undefined}
        >
          {field.label}
        </Input.Label>
        {field.help && !showsHelp && <HelpMark text={field.help} />}
        {GRIDS.includes(field.control) && (
          <IconButton
            icon={IconArrowsDiagonal}
            label={`Enlarge ${field.label.toLowerCase()}`}
            size="xs"
            ml="auto"
            onClick={() => setEnlarged(true)}
          />
        )}
      </div>
      {!isTick && !isEnlarged && control}
      {showsHelp && field.help && (
        <Input.Description>
          <Prose text={field.help} />
        </Input.Description>
      )}
      {shown}
      {isEnlarged && (
        <Modal opened onClose={() => setEnlarged(false)} title={field.label} size={820}>
          <fieldset className="form nokey" disabled={readOnly}>
            {control}
            {shown}
          </fieldset>
        </Modal>
      )}
    </div>
  );
}
